import { afterAll, beforeAll, expect, it } from 'vitest';
import { startHarness } from '../support/harness.ts';

const PAID = {
  topic: 'order.changed',
  merchantPath: 'order.store',
  idPath: 'order.id',
  when: [{ path: 'order.status', op: 'eq', value: 2 }],
  fields: [
    { name: 'billId', from: 'order.id', type: 'string', required: true },
    { name: 'total', from: 'order.total', required: true },
  ],
};

let bmq;
beforeAll(async () => {
  bmq = await startHarness({ ticks: false });
  await bmq.addType('paid', PAID);
  await bmq.addType('any', { topic: 'order.changed', merchantPath: 'order.store' });
});
afterAll(() => bmq.close());

it('reads the merchant and the id of a plain PutEvents at the type’s paths, with long numbers exact', async () => {
  const shop = await bmq.addMerchant('9007199254740993', { types: ['paid'] });
  const order = '{"order":{"store":9007199254740993,"id":2400000000000000001,"status":"2","total":10.50}}';
  await bmq.putEvent('order.changed', order);
  await bmq.putEvent('order.changed', order);
  await bmq.advance(30_000);
  expect(shop.requests.map(({ body }) => body)).toEqual([
    expect.stringContaining('"data":{"billId":"2400000000000000001","total":10.50}}'),
  ]);
  expect(await bmq.deliveries(shop.id, { eventId: '2400000000000000001' })).toMatchObject([{ messageType: 'paid' }]);
});

it('gives each type of a topic its own say', async () => {
  const shop = await bmq.addMerchant('both');
  await bmq.putEvent('order.changed', { order: { store: 'both', id: 1, status: 1, total: 1 } });
  await bmq.putEvent('order.changed', { order: { store: 'both', id: 2, status: 2, total: 1 } });
  await bmq.settle();
  expect(shop.requests.map(({ body }) => JSON.parse(body).type).sort()).toEqual(['any', 'any', 'paid']);
});

it('keeps what a rule cannot convert, without holding up its batch, and delivers it once the rule is fixed', async () => {
  const shop = await bmq.addMerchant('renamed', { types: ['paid'] });
  const event = (id, amount) => ({
    topic: 'order.changed',
    merchantId: 'renamed',
    id,
    data: { order: { id, status: 2, ...amount } },
  });
  await bmq.ok('POST', '/v1/events/batch', {
    events: [event('a', { total: 1 }), event('b', { sum: 2 }), event('c', { total: 3 })],
  });
  await bmq.settle();
  expect(shop.requests.map(({ data }) => data.billId).sort()).toEqual(['a', 'c']);
  const [rejection, ...others] = await bmq.list('/v1/rejections');
  expect([rejection, others]).toMatchObject([
    { messageType: 'paid', eventId: 'b', reason: expect.stringContaining('order.total') },
    [],
  ]);

  await bmq.ok('POST', `/v1/rejections/${rejection.id}/replay`);
  await bmq.settle();
  expect(await bmq.list('/v1/rejections')).toMatchObject([{ id: rejection.id }]);

  await bmq.addType('paid', { ...PAID, fields: [PAID.fields[0], { name: 'total', from: 'order.sum' }] });
  await bmq.ok('POST', '/v1/jobs', { action: 'replay-rejections', messageType: 'paid' });
  await bmq.advance(5000);
  expect(shop.requests.slice(2)).toMatchObject([{ data: { billId: 'b', total: 2 } }]);
  expect(await bmq.list('/v1/rejections')).toEqual([]);
});

it('keeps events that name no merchant, an unknown one, or are nested too deeply', async () => {
  await bmq.addType('bare');
  await bmq.putEvent('bare', { id: 1 });
  await bmq.putEvent('bare', { merchantId: 'latecomer' });
  await bmq.putEvent('bare', `{"merchantId":"both","deep":${'['.repeat(200)}${']'.repeat(200)}}`);
  await bmq.settle();
  const reasons = async () =>
    (await bmq.list('/v1/rejections', { messageType: 'bare' })).map(({ reason }) => reason).sort();
  expect(await reasons()).toEqual([
    expect.stringContaining('merchantPath "merchantId" holds no merchant id'),
    expect.stringContaining('cannot be read'),
    'there is no merchant "latecomer"',
  ]);

  const shop = await bmq.addMerchant('latecomer');
  await bmq.ok('POST', '/v1/jobs', { action: 'replay-rejections' });
  await bmq.advance(5000);
  expect(shop.requests).toHaveLength(1);
  expect(await reasons()).toHaveLength(2);
});
