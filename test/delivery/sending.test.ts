import { createHash } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startHarness } from '../support/harness.ts';
import { startReceiver } from '../support/receiver.ts';

const EXACT = '{"z":9007199254740993,"a":10.50,"e":-1.7976931348623157e+308,"2":"😀 订单 \uffff","1":{"__proto__":[]}}';

let bmq;
beforeAll(async () => {
  bmq = await startHarness({ ticks: false });
  await Promise.all([
    bmq.addType('order', { delivery: { retryScheduleSeconds: [1, 1], timeoutMs: 500 } }),
    bmq.ok('PUT', '/v1/message-types/refund', { topic: 'refund' }),
  ]);
});
afterAll(() => bmq.close());

async function finished(merchantId) {
  return bmq.until(async () => {
    const [delivery] = await bmq.deliveries(merchantId);
    return (
      ['delivered', 'dead'].includes(delivery?.status) &&
      bmq.ok('GET', `/v1/merchants/${merchantId}/deliveries/${delivery.id}`)
    );
  });
}

describe('what a merchant receives', () => {
  it('keeps key order and spelling on the first attempt, on a retry and in the log, under a valid signature', async () => {
    const shop = await bmq.addMerchant('exact', { respond: () => (shop.requests.length === 1 ? 500 : 200) });
    await bmq.ok('POST', '/v1/events', `{"topic":"order","merchantId":"exact","data":${EXACT}}`);

    const delivery = await finished('exact');
    expect(shop.requests).toHaveLength(2);
    for (const { body, headers, id } of shop.requests) {
      expect(body).toBe(`{"type":"order","timestamp":"${JSON.parse(body).timestamp}","data":${EXACT}}`);
      expect(new Webhook(shop.secret).verify(body, headers)).toMatchObject({ type: 'order' });
      expect(id).toBe(delivery.id);
    }
    expect(delivery.body).toBe(shop.requests[0].body);
    expect(delivery.attempts).toMatchObject([
      { lane: 'regular', httpStatus: 500, error: 'HTTP 500' },
      { lane: 'retry', httpStatus: 200, error: null },
    ]);
  });

  it('gets one delivery for each subscribed endpoint, one added a moment ago included', async () => {
    const first = await bmq.addMerchant('fan', { types: ['order'] });
    const [second, other] = [bmq.receiver.inbox(), bmq.receiver.inbox()];
    await bmq.publish('order', 'fan', { n: 1 });
    await bmq.settle();
    await bmq.ok('PUT', '/v1/merchants/fan/endpoints/other', { url: other.url, messageTypes: ['refund'] });
    await bmq.ok('PUT', '/v1/merchants/fan/endpoints/second', {
      url: second.url,
      messageTypes: ['order'],
      headers: { 'X-Shop': '7' },
    });
    await bmq.publish('order', 'fan', { n: 2 });
    await bmq.settle();

    expect(first.requests.map(({ data }) => data.n)).toEqual([1, 2]);
    expect(second.requests).toMatchObject([{ data: { n: 2 }, headers: { 'x-shop': '7' } }]);
    expect(second.requests[0].id).not.toBe(first.requests[1].id);
    expect(other.requests).toEqual([]);
  });

  it('gets a signed form with the jddj profile, where only code 0 is a success', async () => {
    const endpoint = { profile: 'jddj', appKey: 'app', token: 'tok', secret: 'jd-secret' };
    const respond = () => ({ body: shop.requests.length === 1 ? '{"code":"-1"}' : '{"code":0}' });
    const shop = await bmq.addMerchant('jd', { endpoint, respond });
    await bmq.ok('POST', '/v1/events', `{"topic":"order","merchantId":"jd","data":${EXACT}}`);

    expect((await finished('jd')).attempts).toHaveLength(2);
    const { path, body, at } = shop.requests[1];
    const { sign, timestamp, ...fields } = Object.fromEntries(new URLSearchParams(body));
    expect(path).toMatch(/\/djsw\/order$/);
    expect(fields).toEqual({ app_key: 'app', token: 'tok', format: 'json', v: '1.0', jd_param_json: EXACT });
    expect(Math.abs(Date.parse(`${timestamp.replace(' ', 'T')}+08:00`) - at)).toBeLessThan(5000);
    const signed = `jd-secretapp_keyappformatjsonjd_param_json${EXACT}timestamp${timestamp}tokentokv1.0jd-secret`;
    expect(sign).toBe(createHash('md5').update(signed).digest('hex').toUpperCase());
  });

  it('is called over connections that are reused', async () => {
    const shop = await bmq.addMerchant('pooled');
    const before = bmq.receiver.connections();
    for (let round = 0; round < 20; round++) {
      await bmq.publishMany('order', 'pooled', 5, round * 5);
      await bmq.settle();
    }
    expect(shop.requests).toHaveLength(100);
    expect(bmq.receiver.connections() - before).toBeLessThanOrEqual(10);
  });
});

describe('a reply that is no success', () => {
  const failures = {
    'an error inside a 200 sent as HTML': [
      () => ({ body: '{"code":"-1"}', headers: { 'content-type': 'text/html' } }),
      { httpStatus: 200, error: "the reply's code is not a success value", reply: '{"code":"-1"}' },
    ],
    'a body that is not JSON': [
      () => ({ body: 'ok' }),
      { httpStatus: 200, error: expect.stringContaining('not JSON') },
    ],
    '403': [() => 403, { httpStatus: 403, error: 'HTTP 403' }],
    'a body of 50 MB': [
      () => ({ status: 500, body: Buffer.alloc(50e6, 'x') }),
      { httpStatus: 500, reply: 'x'.repeat(500) },
    ],
    'a socket that closes in the body': [
      (_, response) => {
        response.writeHead(200, { 'content-length': 1000 }).write('{"code":', () => response.destroy());
        return 'handled';
      },
      { error: 'connection closed during the reply', reply: '{"code":' },
    ],
    'no headers in time': [() => 'hang', { httpStatus: null, error: 'timeout after 500 ms' }],
    'a body that never ends': [
      (_, response) => {
        response.writeHead(200).write('{');
        return 'handled';
      },
      { httpStatus: 200, error: 'timeout after 500 ms' },
    ],
  };

  it.each(Object.keys(failures))('%s is logged and retried', async (name) => {
    const [fail, logged] = failures[name];
    const id = name.replaceAll(' ', '-');
    const respond = (request, response) =>
      shop.requests.length === 1 ? fail(request, response) : { body: '{"code":0}' };
    const shop = await bmq.addMerchant(id, { respond, endpoint: { success: { path: 'code', values: ['0'] } } });
    await bmq.publish('order', id);
    expect(await finished(id)).toMatchObject({ status: 'delivered', attempts: [logged, { error: null }] });
  });

  it('a redirect is a failure and is not followed', async () => {
    const elsewhere = bmq.receiver.inbox();
    await bmq.addMerchant('moved', { respond: () => ({ status: 302, headers: { location: elsewhere.url } }) });
    await bmq.publish('order', 'moved');
    expect(await finished('moved')).toMatchObject({ status: 'dead', attempts: Array(3).fill({ httpStatus: 302 }) });
    expect(elsewhere.requests).toEqual([]);
  });

  it('a closed port gets ordinary retries and never reaches the dead-letter queue', async () => {
    const gone = await startReceiver();
    gone.close();
    await bmq.addMerchant('closed', { endpoint: { url: `http://127.0.0.1:${gone.port}/` } });
    await bmq.publish('order', 'closed');
    expect((await finished('closed')).attempts).toMatchObject(
      Array(3).fill({ error: 'connection refused (ECONNREFUSED)' }),
    );
    expect(await bmq.list('/v1/dead-letters')).toEqual([]);
  });
});

it('signs with each rotated secret for its own day', async () => {
  const shop = await bmq.addMerchant('rotating');
  const rotate = async () => (await bmq.ok('POST', '/v1/merchants/rotating/endpoints/main/rotate-secret')).secret;
  const secrets = [shop.secret, await rotate()];
  await bmq.advance(12 * 3_600_000);
  secrets.push(await rotate());

  const signers = async () => {
    await bmq.publish('order', 'rotating');
    await bmq.settle();
    const { id, body, headers } = shop.requests.at(-1);
    const sentAt = new Date(headers['webhook-timestamp'] * 1000);
    return secrets.map((secret) =>
      headers['webhook-signature'].split(' ').includes(new Webhook(secret).sign(id, sentAt, body)),
    );
  };
  expect(await signers()).toEqual([true, true, true]);
  await bmq.advance(13 * 3_600_000);
  expect(await signers()).toEqual([false, true, true]);
  await bmq.advance(12 * 3_600_000);
  expect(await signers()).toEqual([false, false, true]);
});
