import { afterAll, beforeAll, expect, it } from 'vitest';
import { startHarness } from '../support/harness.ts';

let bmq;
beforeAll(async () => {
  bmq = await startHarness({ ticks: false });
  await bmq.addType('order', { delivery: { retryScheduleSeconds: [5, 5, 5, 600] } });
  await bmq.addType('brief', { delivery: { retryScheduleSeconds: [5, 30, 30] } });
});
afterAll(() => bmq.close());

async function downWithBacklog(id, topic, count) {
  const shop = await bmq.addMerchant(id, { respond: () => 503 });
  await bmq.publishMany(topic, id, 10);
  await bmq.settle();
  await bmq.publishMany(topic, id, count - 10, 10);
  return shop;
}

it('probes an endpoint that keeps failing, and lets its messages flow again, gently, once a probe succeeds', async () => {
  const shop = await downWithBacklog('down', 'order', 200);
  await bmq.advance(120_000);
  expect(shop.requests.length).toBeLessThan(35);
  expect(await bmq.deliveries('down', { status: 'retrying' })).toHaveLength(200);

  shop.respond = () => 200;
  await bmq.advance(35_000);
  const [{ at: probedAt }] = shop.accepted;
  expect(shop.accepted.filter(({ at }) => at < probedAt + 900).length).toBeLessThanOrEqual(30);
  expect(shop.accepted.length).toBeGreaterThanOrEqual(195);
  await bmq.advance(720_000);
  expect(new Set(shop.accepted.map(({ id }) => id)).size).toBe(200);
  expect(shop.accepted).toHaveLength(200);
});

it('gives each waiting message its whole retry horizon and a real attempt before it dies', async () => {
  const shop = await downWithBacklog('gone', 'brief', 50);
  await bmq.advance(55_000);
  expect(await bmq.deliveries('gone', { status: 'dead' })).toEqual([]);
  await bmq.advance(60_000);
  expect(await bmq.deliveries('gone', { status: 'dead' })).toHaveLength(50);
  expect(new Set(shop.requests.map(({ id }) => id)).size).toBe(50);
  expect(shop.requests.length).toBeLessThan(100);
});

it.each([400, 500])('does not hold up good messages behind ones that get a %i on their content', async (status) => {
  const shop = await bmq.addMerchant(`picky-${status}`, { respond: ({ data }) => (data.n < 30 ? status : 200) });
  await bmq.publishMany('order', shop.id, 30);
  await bmq.advance(90_000);
  await bmq.publishMany('order', shop.id, 5, 30);
  await bmq.advance(3000);
  expect(shop.accepted).toHaveLength(5);
});

it('does not hold up a type that works behind one that always fails', async () => {
  const shop = await bmq.addMerchant('partial', {
    respond: ({ body }) => (JSON.parse(body).type === 'order' ? 500 : 200),
  });
  await bmq.publishMany('order', 'partial', 10);
  await bmq.settle();
  await bmq.publishMany('order', 'partial', 5, 10);
  await bmq.settle();
  await bmq.publish('brief', 'partial');
  await bmq.settle();
  expect(shop.accepted).toHaveLength(1);
  shop.respond = () => 200;
});

it('tries a changed endpoint at once', async () => {
  await downWithBacklog('moved', 'order', 20);
  await bmq.advance(100_000);
  const fixed = bmq.receiver.inbox();
  await bmq.ok('PUT', '/v1/merchants/moved/endpoints/main', { url: fixed.url, messageTypes: ['*'] });
  await bmq.advance(3000);
  expect(fixed.accepted.length).toBeGreaterThanOrEqual(15);
});
