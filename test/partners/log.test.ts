import { beforeEach, describe, expect, it } from 'vitest';
import { DAY_MS } from '../../shared/domain/time.ts';
import { expectProblem } from '../api/support.ts';
import { itemsHolding, scanTable } from '../support/table.ts';
import { storesOf, usePartner } from './support.ts';

const fields = [
  { name: 'order', from: 'order' },
  { name: 'buyer', from: 'buyer' },
];
const bmq = usePartner({ referencePaths: ['order'], fields });
const idsOf = (events) => events.map(({ merchantId, storeId = '-', id }) => `${merchantId} ${storeId} ${id}`).sort();
const seenBy = async (merchantId, query = '') =>
  idsOf((await bmq.ok('GET', `/v1/events?${query}`, undefined, await bmq.keyOf(merchantId))).items);

beforeEach(async () => {
  bmq.own = await bmq.addEndpoint('a', 'main');
  await bmq.publish('order', 'a', { order: 'A-1', buyer: 'buyer-of-a', cost: 'cost-7' }, 'e1');
  await bmq.publish('order', 'b', { order: 'B-1', buyer: 'buyer-of-b' }, 'e1');
  await bmq.advance(3000);
});

describe("a store's event", () => {
  it("is listed once, with its partner's deliveries", async () => {
    const [{ outcomes }] = await bmq.events({ merchantId: 'a' });
    expect(outcomes).toMatchObject([
      { outcome: 'routed', deliveries: [{ endpointId: 'main' }, { partnerId: 'erp', status: 'delivered' }] },
    ]);
    for (const query of [{}, { outcome: 'routed' }, { messageType: 'order' }]) {
      expect(idsOf(await bmq.events({ merchantId: 'b', ...query }))).toEqual(['b - e1']);
    }
    expect(await bmq.events({ merchantId: 'b', outcome: 'no-subscriber' })).toEqual([]);
    expect(idsOf(await bmq.events({ outcome: 'routed' }))).toEqual(['a - e1', 'b - e1']);
    expect((await bmq.ok('GET', '/v1/diagnostics?merchantId=b')).outcomes.routed).toBe(1);
  });

  it('is found by a reference, a value, its id and the webhook-id', async () => {
    expect(idsOf(await bmq.events({ q: 'A-1' }))).toEqual(['a - e1']);
    const [{ id }] = await bmq.deliveries('erp', { storeId: 'b' });
    for (const q of ['B-1', 'buyer-of-b', id]) {
      expect(idsOf(await bmq.events({ merchantId: 'b', q }))).toEqual(['b - e1']);
      expect(idsOf(await bmq.events({ merchantId: 'erp', q }))).toEqual(['erp b e1']);
    }
    expect(idsOf(await bmq.events({ merchantId: 'erp', q: 'e1', limit: 1 }))).toEqual(['erp a e1', 'erp b e1']);
  });

  it('shows each key only what was sent to it', async () => {
    expect(await seenBy('erp')).toEqual(['erp a e1', 'erp b e1']);
    expect(await seenBy('erp', 'q=cost-7')).toEqual([]);
    expect(await seenBy('b')).toEqual([]);
    const story = async (merchantId, query = '') =>
      (await bmq.ok('GET', `/v1/merchants/${merchantId}/events/e1${query}`, undefined, await bmq.keyOf(merchantId)))
        .items;
    expect(await story('a')).toMatchObject([{ outcomes: [{ deliveries: [{ id: bmq.own.requests[0].id }] }] }]);
    expect(await story('erp', '?storeId=a')).toMatchObject([{ storeId: 'a', outcomes: [{ deliveries: [{}] }] }]);
    expect(await story('erp')).toHaveLength(2);
    expectProblem(await bmq.api('GET', '/v1/merchants/a/deliveries', undefined, await bmq.keyOf('erp')), 403);
  });

  it('is replayed to a new partner alone, and never by an id that several stores have', async () => {
    const courier = await bmq.addMerchant('courier');
    await bmq.link('b', 'erp', 'courier');
    expectProblem(await bmq.api('POST', '/v1/merchants/erp/events/e1/replay'), 400, 'storeId');
    for (let times = 0; times < 2; times++) await bmq.ok('POST', '/v1/merchants/b/events/e1/replay');
    await bmq.advance(3000);
    expect([storesOf(courier.requests), storesOf(bmq.erp.requests)]).toEqual([['b'], ['a', 'b']]);
  });

  it('is converted again for the partner', async () => {
    await bmq.addType('order', { fields: [fields[0]] });
    await bmq.runJob({ action: 'reconvert', messageType: 'order', merchantId: 'erp', storeId: 'b' });
    await bmq.until(() => bmq.erp.requests.length === 3);
    expect(JSON.parse(bmq.erp.requests[2].body)).toMatchObject({ merchantId: 'b', data: { order: 'B-1' } });
    expect((await bmq.events({ merchantId: 'b' }))[0].outcomes[0].deliveries).toHaveLength(2);
  });

  it('leaves nothing behind once its deliveries have expired', async () => {
    const own = (await scanTable(bmq)).filter(({ pk }) => /^(partner-event|event|ref)#/.test(pk.S));
    expect(own).toHaveLength(10);
    for (const { ttl } of own) expect(ttl.N * 1000).toBeLessThan(bmq.clock.now() + 7 * DAY_MS);
  });
});

describe('an erasure', () => {
  it.each([
    [{ merchantId: 'b' }],
    [{ merchantId: 'b', q: 'buyer-of-b' }],
    [{ q: 'B-1' }],
    [{ merchantId: 'erp', q: 'B-1' }],
  ])("of %j reaches the partner's copy, and no other store's", async (scope) => {
    expect(await itemsHolding(bmq, 'buyer-of-b')).toHaveLength(1);
    expect(await bmq.runJob({ action: 'erase', ...scope })).toMatchObject({ status: 'done', processed: 1 });
    expect(await itemsHolding(bmq, 'buyer-of-b')).toEqual([]);
    expect(await itemsHolding(bmq, 'buyer-of-a')).toHaveLength(2);
    expect(await bmq.events({ merchantId: 'b' })).toMatchObject([{ erasedAt: expect.any(String) }]);
  });

  it("within a partner leaves the store's own copy", async () => {
    await bmq.runJob({ action: 'erase', merchantId: 'erp' });
    expect(await itemsHolding(bmq, 'buyer-of-a')).toEqual([expect.stringMatching(/^event#a@/)]);
    await bmq.ok('POST', '/v1/merchants/a/events/e1/replay');
    await bmq.advance(3000);
    expect(bmq.erp.requests).toHaveLength(2);
  });

  it('within a store drops what is still queued for its partner', async () => {
    await bmq.whileQueued(async () => {
      await bmq.publish('order', 'b', { order: 'B-2', buyer: 'late-buyer' }, 'e2');
      await bmq.ok('POST', '/v1/jobs', { action: 'erase', merchantId: 'b' });
    });
    expect([bmq.erp.requests.length, await itemsHolding(bmq, 'late-buyer')]).toEqual([2, []]);
  });
});
