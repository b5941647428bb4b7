import { Webhook } from 'standardwebhooks';
import { beforeAll, describe, expect, it } from 'vitest';
import { expectProblem, useHarness } from './support.ts';

const HOUR_MS = 3_600_000;
const h = useHarness();
const path = (id, merchantId = 'shop') => `/v1/merchants/${merchantId}/endpoints/${id}`;
const plain = () => ({ url: h.receiver.inbox().url, messageTypes: ['*'] });

beforeAll(() => h.ok('PUT', '/v1/merchants/shop', {}));

describe('an endpoint', () => {
  it('shows its secret when created, keeps it, and is unchanged by sending back a GET or a list entry', async () => {
    const success = '"success":{"path":"code","values":[9007199254740993,10.50]}';
    const body = `{"url":" ${plain().url} ","messageTypes":["later"],${success},"headers":{"X-Auth":"hush-header"}}`;
    const { secret } = await h.ok('PUT', path('a'), body);
    const { text } = await h.api('GET', path('a'));
    expect(text).toContain(`${success},"headers":{"x-auth":"hush-header"}`);
    const listed = (await h.api('GET', '/v1/merchants/shop/endpoints')).text;
    for (const again of [text, listed.slice('{"items":['.length, listed.lastIndexOf(']'))]) {
      expect((await h.api('PUT', path('a'), again)).text).toBe(text);
    }
    expect(await h.ok('GET', `${path('a')}/secret`)).toEqual({ secret });
    expect(text).not.toContain(secret);
  });

  it('needs the credentials of jddj once, and cannot rotate them', async () => {
    const jddj = { ...plain(), profile: 'jddj' };
    expectProblem(await h.api('PUT', path('jd'), jddj), 400, ['appKey', 'token', 'secret']);
    await h.ok('PUT', path('jd'), { ...jddj, appKey: 'app', token: 'hush-token', secret: 'hush-secret' });
    expect(await h.ok('PUT', path('jd'), { ...jddj, url: `${jddj.url}?k=hush-url` })).toMatchObject({ version: 2 });
    expect(await h.ok('GET', `${path('jd')}/secret`)).toEqual({ secret: 'hush-secret', token: 'hush-token' });
    expectProblem(await h.api('POST', `${path('jd')}/rotate-secret`), 409, undefined, /one signature/);
    expect((await h.ok('PUT', path('jd'), plain())).secret).toMatch(/^whsec_/);
  });

  it('leaves no secret in a list, the audit log or the logs', async () => {
    const audit = await h.list('/v1/audit', { merchantId: 'shop' });
    expect(audit.flatMap(({ changes }) => changes)).toContainEqual({ field: 'token' });
    const lists = [await h.list('/v1/merchants', { include: 'endpoints' }), audit, h.logs];
    expect(JSON.stringify(lists)).not.toMatch(/hush|whsec_/);
  });

  it.each([
    [{ url: 'shop.example/hush' }, 'url'],
    [{ url: 'http://user:hush@127.0.0.1/' }, 'url'],
    [{ url: 'ftp://127.0.0.1/hush' }, 'url'],
    [{ secret: 'whsec_hush' }, 'secret'],
    [{ secret: 4711 }, 'secret'],
    [{ token: 'hush' }, 'token'],
    [{ headers: { 'Webhook-Id': 'hush' } }, 'headers.webhook-id'],
    [{ headers: { a: 'hush\r\nb: c' } }, 'headers.a'],
    [{ headers: { a: 'hush', A: 'hush' } }, 'headers.A'],
    [{ headers: { a: null } }, 'headers.a'],
    [{ headers: { 'a: hush': '' } }, 'headers'],
    [{ headers: 'a: hush' }, 'headers'],
    [{ rateLimitPerSecond: 501 }, 'rateLimitPerSecond'],
    [{ messageTypes: ['order*'] }, 'messageTypes.0'],
  ])('is refused with %j, and no secret is echoed', async (fault, field) => {
    const response = await h.api('PUT', path('bad'), { ...plain(), ...fault });
    expectProblem(response, 400, field);
    expect(response.text).not.toMatch(/hush|4711/);
    expectProblem(await h.api('GET', path('bad')), 404);
  });

  it('signs with each rotated secret for a day of its own', async () => {
    const inbox = await h.addMerchant('rotating');
    const secrets = [inbox.secret];
    async function verifying() {
      const result = await h.ok('POST', `${path('main', 'rotating')}/test`, '{"data":{"total":10.50}}');
      expect(result).toMatchObject({ success: true, httpStatus: 200, messageType: 'bmq.test' });
      const { id, headers, body } = inbox.requests.at(-1);
      expect(body).toContain('"data":{"total":10.50}');
      const at = new Date(headers['webhook-timestamp'] * 1000);
      return secrets.map((secret) => headers['webhook-signature'].includes(new Webhook(secret).sign(id, at, body)));
    }
    for (const expected of [
      [true, true],
      [false, true, true],
    ]) {
      secrets.push((await h.ok('POST', `${path('main', 'rotating')}/rotate-secret`)).secret);
      await h.advance(13 * HOUR_MS);
      expect(await verifying()).toEqual(expected);
    }
  });

  it('shows that it was disabled, until it is enabled', async () => {
    await h.addType('order');
    const inbox = await h.addMerchant('gone', { respond: () => 410 });
    await h.publish('order', 'gone');
    await h.until(async () => (await h.deliveries('gone'))[0]?.reason === 'disabled');
    const { state } = await h.ok('GET', path('main', 'gone'));
    expect(state).toMatchObject({ status: 'disabled', consecutiveFailures: 1, lastError: { error: 'HTTP 410' } });
    inbox.respond = () => 200;
    await h.ok('POST', `${path('main', 'gone')}/enable`);
    await h.until(async () => (await h.ok('GET', path('main', 'gone'))).state.status === 'healthy');
  });

  it('is bounded in number, size and old secrets', async () => {
    await h.ok('PUT', '/v1/merchants/many', {});
    for (let n = 0; n < 20; n++) await h.ok('PUT', path(n, 'many'), plain());
    expectProblem(await h.api('PUT', path(20, 'many'), plain()), 409, undefined, /20 endpoints/);
    const headers = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`x-${n}`, 'v'.repeat(4000)]));
    expectProblem(await h.api('PUT', path(0, 'many'), { ...plain(), headers }), 413, undefined, /65536/);
    for (let n = 0; n < 10; n++) await h.ok('POST', `${path(0, 'many')}/rotate-secret`);
    expectProblem(await h.api('POST', `${path(0, 'many')}/rotate-secret`), 409, undefined, /10 old secrets/);
  });
});

describe('a deployed stack', () => {
  const deployed = useHarness({ stack: { addressPolicy: 'public' } });

  it.each(['http://shop.example', 'https://localhost', 'https://a.LOCALHOST.', 'https://2130706433', 'https://[::1]'])(
    'does not store the URL %s',
    async (url) => {
      await deployed.ok('PUT', '/v1/merchants/shop', {});
      expectProblem(await deployed.api('PUT', path('a'), { url, messageTypes: [] }), 400, 'url', /https|public/);
    },
  );
});
