import { afterAll, beforeAll, expect, it } from 'vitest';
import { eventually } from '../support/api-client.ts';
import { startHarness } from '../support/harness.ts';

const SLOW_MS = 400;
const slowly = () => ({ afterMs: SLOW_MS + 50 });

let bmq;
beforeAll(async () => {
  bmq = await startHarness({ ticks: false });
  const degradation = { slowMs: SLOW_MS };
  await bmq.addType('order', { degradation });
  await bmq.addType('other', { degradation });
  await bmq.addType('narrow', { degradation, delivery: { concurrency: { regular: 2 } } });
  await bmq.addType('hasty', { delivery: { timeoutMs: 200, retryScheduleSeconds: [] } });
  await bmq.addType('plain', { degradation: { ...degradation, enabled: false } });
});
afterAll(() => bmq.close());

let next = 0;
/** Publishes, lets it be delivered, and answers with the lanes that it went through. */
async function lanes(topic, { id }, count = 1) {
  const from = next;
  next += count;
  await bmq.publishMany(topic, id, count, from);
  const ours = async () => (await bmq.deliveries(id)).filter(({ eventId }) => Number(eventId.slice(6)) >= from);
  await bmq.until(async () => (await ours()).length === count);
  return (await ours()).map(({ attempts }) => attempts[0].lane);
}

it('moves a slow merchant’s type, and nothing else, to the degraded lane, and back once it is quick there', async () => {
  const shop = await bmq.addMerchant('slow', { respond: slowly });
  const neighbour = await bmq.addMerchant('neighbour');
  await lanes('order', shop, 3);
  shop.respond = () => 200;
  expect([await lanes('order', shop), await lanes('other', shop), await lanes('order', neighbour)]).toEqual([
    ['degraded'],
    ['regular'],
    ['regular'],
  ]);

  await bmq.advance(10_000);
  expect(await lanes('order', shop, 2)).toEqual(['degraded', 'degraded']);
  await bmq.advance(1100);
  expect(await lanes('order', shop)).toEqual(['regular']);
});

it('degrades nobody for one slow reply', async () => {
  const shop = await bmq.addMerchant('hiccup', { respond: () => (shop.requests.length === 1 ? slowly() : 200) });
  expect([await lanes('order', shop), await lanes('order', shop)]).toEqual([['regular'], ['regular']]);
});

it('notices calls that are still open', async () => {
  let answer;
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  await bmq.addMerchant('stuck', { respond: () => answered });
  await bmq.publishMany('order', 'stuck', 3);
  await eventually(() => bmq.logs.some(({ message, merchantId }) => message === 'degraded' && merchantId === 'stuck'));
  expect(await bmq.deliveries('stuck')).toEqual([]);
  answer(200);
  await bmq.settle();
});

it('hands over what was already waiting in the regular queue, and delivers it all, many calls at a time', async () => {
  let open = 0;
  let mostOpen = 0;
  const respond = async () => {
    mostOpen = Math.max(mostOpen, ++open);
    await new Promise((resolve) => setTimeout(resolve, 2 * SLOW_MS));
    open--;
    return 200;
  };
  const shop = await bmq.addMerchant('queued', { respond });
  const through = await lanes('narrow', shop, 100);
  expect(through.filter((lane) => lane === 'regular').length).toBeLessThanOrEqual(20);
  expect([shop.accepted.length, mostOpen > 20]).toEqual([100, true]);
});

it('counts timeouts as slow, and forgets a flag that has been idle', async () => {
  const shop = await bmq.addMerchant('silent', { respond: () => 'hang' });
  await lanes('hasty', shop, 3);
  expect(await lanes('hasty', shop)).toEqual(['degraded']);
  await bmq.advance(301_000);
  expect(await lanes('hasty', shop)).toEqual(['regular']);
});

it('does nothing when it is turned off', async () => {
  const shop = await bmq.addMerchant('tolerated', { respond: slowly });
  await lanes('plain', shop, 5);
  expect(await lanes('plain', shop)).toEqual(['regular']);
});

it('obeys a pin either way', async () => {
  const shop = await bmq.addMerchant('pinned');
  await bmq.ok('PUT', '/v1/merchants/pinned/degradation/order', { degraded: true });
  expect(await lanes('order', shop)).toEqual(['degraded']);
  await bmq.ok('PUT', '/v1/merchants/pinned/degradation/order', { degraded: false });
  shop.respond = slowly;
  await lanes('order', shop, 5);
  expect(await lanes('order', shop)).toEqual(['regular']);
});
