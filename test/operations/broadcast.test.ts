import { beforeEach, expect, it } from 'vitest';
import { expectProblem } from '../api/support.ts';
import { useEvents } from '../events/support.ts';
import { scanTable } from '../support/table.ts';

const bmq = useEvents();
const IDS = Array.from({ length: 12 }, (_, n) => `shop-${String(n).padStart(2, '0')}`);
const NOTICE = { topic: 'notice', id: 'holiday', data: { text: 'Closed on Friday' } };
let inbox;

const reached = () => inbox.requests.map(({ headers }) => headers['bmq-merchant-id']).sort();
const jobAt = (id) => bmq.ok('GET', `/v1/jobs/${id}`);
async function ended({ id }) {
  await bmq.until(async () => (await jobAt(id)).status !== 'running', 600_000);
  await bmq.advance(10_000);
  return jobAt(id);
}

beforeEach(async () => {
  await bmq.addType('notice', { fields: [{ name: 'text', from: 'text', required: true }] });
  await bmq.ok('PUT', '/v1/settings', { releasePerSecond: 5 });
  inbox = bmq.receiver.inbox();
  await Promise.all(IDS.map((id) => bmq.addMerchant(id, { endpoint: { url: inbox.url } })));
});

it('reaches each merchant once, at the set rate and outside the lane of new events', async () => {
  await bmq.ok('PUT', '/v1/merchants/silent', {});
  const started = await bmq.api('POST', '/v1/broadcasts', NOTICE);
  expect(started).toMatchObject({
    status: 202,
    body: { action: 'broadcast', filter: { topic: 'notice', eventId: 'holiday' } },
  });
  await bmq.advance(100);
  await bmq.addMerchant('shop-new', { endpoint: { url: inbox.url } });
  expect(await ended(started.body)).toMatchObject({
    status: 'done',
    processed: 13,
    outcomes: { routed: 12, 'no-subscriber': 1 },
  });
  expect(reached()).toEqual(IDS);
  expect(inbox.requests[0]).toMatchObject({ data: NOTICE.data, headers: { 'bmq-event-id': 'holiday' } });
  expect(inbox.requests.at(-1).at - inbox.requests[0].at).toBeGreaterThan(1500);
  expect(await bmq.deliveries(IDS[0])).toMatchObject([{ attempts: [{ lane: 'retry' }] }]);
  expect((await scanTable(bmq)).filter(({ doc }) => doc?.S.includes('packedData'))).toEqual([]);
});

it('is one job however often it is asked for, and refuses its id with other data', async () => {
  const jobs = await Promise.all([1, 2, 3].map(() => bmq.ok('POST', '/v1/broadcasts', NOTICE)));
  await ended(jobs[0]);
  expect(await bmq.ok('POST', '/v1/broadcasts', NOTICE)).toMatchObject({
    id: jobs[2].id,
    status: 'done',
    processed: 12,
  });
  expectProblem(await bmq.api('POST', '/v1/broadcasts', { ...NOTICE, data: { text: 'Open' } }), 409, 'id');
  await bmq.publish('notice', IDS[0], NOTICE.data, NOTICE.id);
  await bmq.advance(5000);
  expect([reached(), (await bmq.list('/v1/jobs')).length]).toEqual([IDS, 1]);
});

it('goes on where it was cancelled', async () => {
  const { id } = await bmq.ok('POST', '/v1/broadcasts', NOTICE);
  await bmq.until(() => inbox.requests.length > 0);
  await bmq.ok('POST', `/v1/jobs/${id}/cancel`);
  await bmq.advance(10_000);
  expect(inbox.requests.length).toBeLessThan(IDS.length);
  expect(await ended(await bmq.ok('POST', '/v1/broadcasts', NOTICE))).toMatchObject({
    id,
    status: 'done',
    processed: 12,
  });
  expect(reached()).toEqual(IDS);
});

it('repeats nothing when its steps fail halfway', async () => {
  let writes = 0;
  bmq.trap.around = async (call, send) => {
    const output = await send();
    const isDelivery = call.fn === 'control' && call.input.Item?.sk.S.startsWith('dlv_');
    if (isDelivery && ++writes % 4 === 0) throw new Error('injected');
    return output;
  };
  expect(await ended(await bmq.ok('POST', '/v1/broadcasts', NOTICE))).toMatchObject({ status: 'done', processed: 12 });
  expect([reached(), writes >= 4]).toEqual([IDS, true]);
});

it('refuses what no merchant could be sent, and any key but an admin’s', async () => {
  const post = (changes, options?) => bmq.api('POST', '/v1/broadcasts', { ...NOTICE, ...changes }, options);
  expectProblem(await post({ topic: 'notise' }), 422, 'topic');
  expectProblem(await post({ data: {} }), 422, 'data', /the type notice rejects it/);
  expectProblem(await post({ merchantId: IDS[0] }), 400, 'merchantId');
  expectProblem(await post({}, await bmq.keyOf(IDS[0])), 403);
  await bmq.addType('courier', { topic: 'notice', merchantPath: 'courier.id' });
  expectProblem(await post({}), 422, 'topic', /merchantPaths/);
  expect(await bmq.list('/v1/jobs')).toEqual([]);
});
