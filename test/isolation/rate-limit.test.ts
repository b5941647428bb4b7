import { afterAll, beforeAll, expect, it } from 'vitest';
import { startHarness } from '../support/harness.ts';

let bmq;
beforeAll(async () => {
  bmq = await startHarness({ ticks: false });
  await bmq.addType('order');
});
afterAll(() => bmq.close());

/** The window is short of a second because a call reaches the receiver a varying moment after it passed the limit. */
const busiest = ({ requests }) =>
  Math.max(...requests.map(({ at }) => requests.filter((other) => other.at >= at && other.at < at + 500).length));

it('holds an endpoint’s rate limit across workers, using no attempts and holding up no other endpoint', async () => {
  const limited = await bmq.addMerchant('limited', { endpoint: { rateLimitPerSecond: 5 } });
  await bmq.publishMany('order', 'limited', 50);
  await bmq.settle();
  const free = bmq.receiver.inbox();
  await bmq.ok('PUT', '/v1/merchants/limited/endpoints/free', { url: free.url, messageTypes: ['order'] });
  await bmq.publish('order', 'limited');
  await bmq.settle();
  expect([free.requests.length, limited.requests.length < 40]).toEqual([1, true]);

  await bmq.advance(25_000);
  expect(limited.requests.at(-1).at - limited.requests[0].at).toBeGreaterThan(9000);
  expect(busiest(limited)).toBeLessThanOrEqual(5);
  expect((await bmq.deliveries('limited')).map(({ attempts }) => attempts.length)).toEqual(Array(52).fill(1));
});

it('lets a long backlog go when the limit is lifted', async () => {
  const shop = await bmq.addMerchant('lifted', { endpoint: { rateLimitPerSecond: 1 } });
  await bmq.publishMany('order', 'lifted', 200);
  await bmq.settle();
  await bmq.ok('PUT', '/v1/merchants/lifted/endpoints/main', { url: shop.url, messageTypes: ['*'] });
  await bmq.advance(65_000);
  expect(shop.requests).toHaveLength(200);
});

it('slows the whole endpoint after a 429 with Retry-After, and resumes without a rush', async () => {
  const shop = await bmq.addMerchant('busy', {
    respond: () => (shop.requests.length === 1 ? { status: 429, headers: { 'retry-after': '30' } } : 200),
  });
  await bmq.publish('order', 'busy');
  await bmq.settle();
  await bmq.publishMany('order', 'busy', 200);
  await bmq.advance(20_000);
  expect(shop.requests).toHaveLength(1);
  await bmq.advance(25_000);
  expect(shop.accepted).toHaveLength(201);
  expect(shop.accepted.at(-1).at - shop.accepted[0].at).toBeGreaterThan(2000);
});
