import { Webhook } from 'standardwebhooks';
import { describe, expect, it } from 'vitest';
import { expectProblem } from '../api/support.ts';
import { storesOf, usePartner } from './support.ts';

const bmq = usePartner();

describe('a partner', () => {
  it("gets each store's event once, signed with its own secret, and is told the store", async () => {
    const own = await bmq.addEndpoint('a', 'main');
    for (const merchantId of ['a', 'b', 'erp', 'a', 'b']) await bmq.publish('order', merchantId, { order: 1 }, 'e1');
    await bmq.advance(5000);

    const from = (id) => bmq.erp.requests.find(({ headers }) => headers['bmq-merchant-id'] === id);
    expect(bmq.erp.requests).toHaveLength(3);
    expect(from('a').body).toMatch(/^\{"type":"order","timestamp":"[^"]+","merchantId":"a","data":\{"order":1\}\}$/);
    expect(from('b').headers).toMatchObject({ 'bmq-event-id': 'e1', 'bmq-partner-id': 'erp' });
    expect(new Webhook(bmq.erp.secret).verify(from('b').body, from('b').headers)).toMatchObject({ merchantId: 'b' });
    expect(new Set([...bmq.erp.requests, ...own.requests].map(({ id }) => id)).size).toBe(4);
    for (const { body, headers } of [from('erp'), ...own.requests]) {
      expect([JSON.parse(body).merchantId, headers['bmq-partner-id']]).toEqual([undefined, undefined]);
    }

    const [logged] = await bmq.deliveries('erp', { storeId: 'a' });
    expect(logged).toMatchObject({ id: from('a').id, merchantId: 'erp', storeId: 'a', status: 'delivered' });
    expect(logged.attempts[0].requestHeaders).toMatchObject({ 'bmq-merchant-id': 'a', 'bmq-event-id': 'e1' });
    expect((await bmq.ok('GET', `/v1/merchants/erp/deliveries/${logged.id}`)).body).toBe(from('a').body);
    expect(await bmq.deliveries('erp', { eventId: 'e1' })).toHaveLength(3);
    expect(await bmq.deliveries('erp', { eventId: 'e1', storeId: 'b' })).toMatchObject([{ id: from('b').id }]);
    expect([(await bmq.deliveries('a')).length, (await bmq.deliveries('b')).length]).toEqual([1, 0]);
  });

  it('does not pass its stores on to its own partners', async () => {
    const hub = await bmq.addMerchant('hub');
    await bmq.link('erp', 'hub');
    await bmq.publish('order', 'a');
    await bmq.publish('order', 'erp');
    await bmq.advance(3000);
    expect([bmq.erp.requests.length, storesOf(hub.requests)]).toEqual([2, ['erp']]);
  });

  it('has one circuit and one alert for all its stores, whose own endpoints are not held up', async () => {
    const own = await bmq.addEndpoint('a', 'main');
    bmq.erp.respond = () => 503;
    for (const storeId of ['a', 'b']) await bmq.publishMany('order', storeId, 8);
    await bmq.until(async () => (await bmq.list('/v1/alerts')).length > 0);
    expect(await bmq.list('/v1/alerts')).toMatchObject([{ merchantId: 'erp' }]);
    expect((await bmq.ok('GET', '/v1/merchants/erp/endpoints/main')).state.status).toBe('circuit-open');
    expect(own.accepted).toHaveLength(8);

    bmq.erp.respond = () => 200;
    await bmq.until(() => bmq.erp.accepted.length === 16, 600_000);
  });

  it('has one rate limit for all its stores', async () => {
    await bmq.ok('PUT', '/v1/merchants/erp/endpoints/main', {
      url: bmq.erp.url,
      messageTypes: ['*'],
      rateLimitPerSecond: 4,
    });
    await Promise.all(['a', 'b'].map((storeId) => bmq.publishMany('order', storeId, 8)));
    await bmq.until(() => bmq.erp.accepted.length === 16);
    expect(bmq.erp.requests.at(-1).at - bmq.erp.requests[0].at).toBeGreaterThan(2500);
  });

  it.each(['erp', 'a'])('is served when %s is a key account', async (id) => {
    await bmq.ok('PUT', `/v1/merchants/${id}`, { tier: 'key', partners: id === 'a' ? ['erp'] : [] });
    await bmq.until(async () => (await bmq.ok('GET', `/v1/merchants/${id}`)).channel === 'active');
    await bmq.publish('order', 'a');
    await bmq.advance(5000);
    const lane = id === 'erp' ? 'dedicated' : 'regular';
    expect(await bmq.deliveries('erp')).toMatchObject([{ status: 'delivered', attempts: [{ lane }] }]);
  });

  it("keeps a store's reused id as that store's rejection", async () => {
    await bmq.publish('order', 'a', { n: 1 }, 'e1');
    await bmq.settle();
    await bmq.publish('order', 'a', { n: 2 }, 'e1');
    expect(await bmq.outcomes('a')).toEqual(['e1 order:routed order:rejected']);
    expect(await bmq.list('/v1/rejections')).toMatchObject([{ merchantId: 'a' }]);
    expect(bmq.erp.requests).toHaveLength(1);
  });
});

describe('unlinking a store', () => {
  it.each([
    ['by a PUT', () => bmq.link('a')],
    ['by deleting it', () => bmq.ok('DELETE', '/v1/merchants/a')],
  ])('%s ends what is held, which the partner then cannot read or bring back', async (_, unlink) => {
    const asPartner = await bmq.keyOf('erp');
    await bmq.ok('PUT', '/v1/merchants/erp/pauses/*');
    for (const storeId of ['a', 'b']) await bmq.publish('order', storeId, { n: 1 }, 'e1');
    await bmq.advance(2000);
    await unlink();
    await bmq.advance(5000);
    await bmq.ok('DELETE', '/v1/merchants/erp/pauses/*');
    const [ended] = await bmq.deliveries('erp', { storeId: 'a' });
    expect(ended).toMatchObject({ status: 'dead', reason: expect.stringContaining('unlinked') });

    const path = `/v1/merchants/erp/deliveries/${ended.id}`;
    expect(await bmq.ok('GET', path, undefined, asPartner)).toMatchObject({ withheld: true });
    expectProblem(await bmq.api('POST', `${path}/replay`), 409, undefined, /unlinked/);
    expect(await bmq.runJob({ action: 'recover', merchantId: 'erp' })).toMatchObject({ skipReasons: { unlinked: 1 } });
    await bmq.advance(30_000);
    expect(storesOf(bmq.erp.requests)).toEqual(['b']);
    expect((await bmq.ok('GET', '/v1/events?q=1', undefined, asPartner)).items).toMatchObject([{ storeId: 'b' }]);
  });

  it('stops a queued retry even if its job never runs, and linking again lets it be recovered', async () => {
    bmq.erp.respond = () => 503;
    await bmq.publish('order', 'a');
    await bmq.settle();
    bmq.trap.around = (call, send) => (call.fn === 'control' ? Promise.reject(new Error('injected')) : send());
    bmq.erp.respond = () => 200;
    await bmq.link('a');
    await bmq.advance(10_000);
    bmq.trap.around = undefined;
    expect(await bmq.deliveries('erp')).toMatchObject([{ status: 'dead', attempts: [{ httpStatus: 503 }] }]);

    await bmq.link('a', 'erp');
    await bmq.runJob({ action: 'recover', merchantId: 'erp', storeId: 'a' });
    await bmq.until(() => bmq.erp.accepted.length === 1);
  });

  it("gives a new owner of the partner's id nothing", async () => {
    await bmq.ok('DELETE', '/v1/merchants/erp');
    const heir = await bmq.addMerchant('erp');
    await bmq.publish('order', 'a', {}, 'e1');
    expect(await bmq.outcomes('a')).toEqual(['e1 order:no-subscriber']);
    expect((await bmq.ok('GET', '/v1/merchants/a')).partners).toEqual([]);
    expect(await bmq.list('/v1/merchants', { partner: 'erp' })).toEqual([]);

    await bmq.link('a', 'erp');
    await bmq.runJob({ action: 'replay-unsent', merchantId: 'a' });
    await bmq.until(() => heir.accepted.length === 1);
  });
});

it('refuses partners that cannot be, and keeps the version when nothing changes', async () => {
  const put = (partners, options?) => bmq.api('PUT', '/v1/merchants/a', { partners }, options);
  expectProblem(await put(['erp', 'epr']), 422, 'partners.1', /no merchant "epr"/);
  expectProblem(await put(['a']), 400, 'partners.0', /its own partner/);
  expectProblem(await put([1, 2, 3, 4, 5, 6]), 400, 'partners', /limit is 5/);
  expectProblem(await put('erp'), 400, 'partners');
  expectProblem(await put([], await bmq.keyOf('a')), 403);
  expect((await put(['erp', 'erp'])).body).toMatchObject({ partners: ['erp'], version: 1 });
  expect(await bmq.list('/v1/merchants', { partner: 'erp' })).toMatchObject([{ id: 'a' }, { id: 'b' }]);
  const [entry] = await bmq.list('/v1/audit', { merchantId: 'a', action: 'putMerchant' });
  expect(entry.changes).toContainEqual({ field: 'partners', to: ['erp'] });
});

it("tests a partner's endpoint as one of its stores, and no other", async () => {
  const path = '/v1/merchants/erp/endpoints/main/test';
  await bmq.ok('POST', path, { storeId: 'a' }, await bmq.keyOf('erp'));
  expect(storesOf(bmq.erp.requests)).toEqual(['a']);
  await bmq.link('b');
  expectProblem(await bmq.api('POST', path, { storeId: 'b' }), 422, 'storeId');
});
