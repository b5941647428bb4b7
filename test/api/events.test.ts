import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { expectProblem, nested, useHarness } from './support.ts';

const h = useHarness();
let inbox = {};
const event = (data, rest = '"topic":"order","merchantId":"42"') => `{${rest},"data":${data}}`;
const post = (body) => h.api('POST', '/v1/events', body);

beforeAll(async () => {
  await h.addType('order');
  inbox = await h.addMerchant('42', { respond: () => ({ body: 'thanks' }) });
});

describe('publishing', () => {
  it('takes ids as numbers, and logs the very text that was sent', async () => {
    const data = '{"z":9007199254740993,"2":10.50,"1":"订单😀\uFFFF","__proto__":-0}';
    const { status, body } = await post(event(data, '"topic":"order","merchantId":42,"id":9007199254740993'));
    expect([status, body]).toEqual([202, { id: '9007199254740993' }]);
    const { id } = await h.until(async () => (await h.deliveries('42', { eventId: body.id }))[0]);
    const detail = await h.ok('GET', `/v1/merchants/42/deliveries/${id}`);
    expect(detail).toMatchObject({ body: inbox.requests[0].body, attempts: [{ httpStatus: 200, reply: 'thanks' }] });
    expect(detail.body).toContain(data);
  });

  it.each([
    ['malformed JSON', '{"topic":', 400, [], /line 1, column 10/],
    ['another encoding', Buffer.from(event('"é"'), 'latin1'), 400, [], /UTF-8/],
    ['no data', '{"topic":"order","merchantId":"42"}', 400, 'data', /nothing/],
    ['an id that lost digits', event(1, '"topic":"order","merchantId":2.4E+18'), 400, 'merchantId', /2.4E\+18/],
    ['an unknown topic', event(1, '"topic":"other","merchantId":"42"'), 422, 'topic', /"other"/],
    ['an unknown merchant', event(1, '"topic":"order","merchantId":"042"'), 422, 'merchantId', /"042"/],
    ['too much data', event(`"${'é'.repeat(131_072)}"`), 413, 'data', /262146 bytes.*256 KiB/],
    ['data one level too deep', event(nested(65)), 413, 'data', /limit is 64/],
    ['data far too deep', event(nested(100_000)), 413, [], /64 levels/],
  ])('refuses %s', async (_, body, status, field, message) => {
    expectProblem(await post(body), status, field, message);
  });

  it('takes any JSON value up to the limits', async () => {
    for (const data of ['null', nested(64), `"${'x'.repeat(262_142)}"`])
      expect((await post(event(data))).status).toBe(202);
  });

  it('judges each event of a batch by itself', async () => {
    const events = [event(1), event(nested(200)), '7', event(1, '"topic":"order","merchantId":"absent"'), event(2)];
    const { status, body } = await h.api('POST', '/v1/events/batch', `{"events":[${events}]}`);
    expect(status).toBe(202);
    expect(body.items.map((item) => item.error?.status ?? item.id.length)).toEqual([36, 413, 400, 422, 36]);
    const tooMany = `{"events":[${Array(101).fill(event(1))}]}`;
    expectProblem(await h.api('POST', '/v1/events/batch', tooMany), 400, 'events', /at most 100/);
  });
});

describe('the delivery log', () => {
  it('pages newest first, and refuses a cursor that it did not give', async () => {
    await h.addMerchant('busy');
    await h.publishMany('order', 'busy', 12);
    await h.until(async () => (await h.deliveries('busy')).length === 12);
    const paged = await h.deliveries('busy', { limit: 5, status: 'delivered', messageType: '' });
    expect(paged).toEqual(await h.deliveries('busy'));
    for (const query of ['cursor=abc', 'limit=0', 'limit=many', 'status=lost', 'status=dead&status=held']) {
      expectProblem(await h.api('GET', `/v1/merchants/busy/deliveries?${query}`), 400, query.split('=')[0]);
    }
  });

  it('outlives its merchant, whose deliveries can no longer be replayed', async () => {
    const replay = `/v1/merchants/busy/deliveries/${(await h.deliveries('busy'))[0].id}/replay`;
    expect((await h.api('POST', replay)).status).toBe(202);
    await h.ok('DELETE', '/v1/merchants/busy');
    expect(await h.deliveries('busy')).toHaveLength(12);
    expectProblem(await h.api('POST', replay), 409, undefined, /deleted/);
  });
});

it('answers any JSON at any field with a result or a 4xx problem', async () => {
  await h.ok('PUT', '/v1/merchants/fuzz', {});
  const requests = [
    ['POST', '/v1/events', { topic: 'order', merchantId: 'fuzz', id: 'a', data: 1 }],
    ['POST', '/v1/message-types/preview', { definition: {}, data: 1 }],
    ['PUT', '/v1/merchants/fuzz', { name: 'a', phones: [], concurrency: {} }],
    [
      'PUT',
      '/v1/merchants/fuzz/endpoints/a',
      { url: inbox.url, messageTypes: [], headers: {}, success: undefined, secret: undefined },
    ],
    ['POST', '/v1/jobs', { action: 'recover', dryRun: true, since: 0, until: undefined }],
  ];
  const targets = requests.flatMap(([method, path, body]) =>
    [undefined, ...Object.keys(body)].map((field) => ({ method, path, body, field })),
  );
  const property = fc.asyncProperty(fc.constantFrom(...targets), fc.jsonValue(), async (target, value) => {
    const body = target.field ? { ...target.body, [target.field]: value } : value;
    expect((await h.api(target.method, target.path, JSON.stringify(body))).status).toBeLessThan(500);
  });
  await fc.assert(property, { numRuns: 200 });
});
