import { beforeEach, describe, expect, it } from 'vitest';
import { Sender } from '../../shared/http/sender.ts';
import { expectProblem } from '../api/support.ts';
import { useEvents } from '../events/support.ts';
import { MESSAGE } from '../support/messages.ts';
import { itemsHolding } from '../support/table.ts';

const bmq = useEvents();
const PATH = '/v1/merchants/shop/endpoints/main';
const PASSWORD = 'pässword: with+spaces ';
const authorizations = ({ requests }) => requests.map(({ headers }) => headers.authorization);

beforeEach(() => bmq.addType('order', { delivery: { timeoutMs: 1000 } }));

async function expectNowhere(...secrets) {
  const [{ id }] = await bmq.deliveries('shop');
  const paths = [
    PATH,
    `${PATH}/secret`,
    '/v1/merchants?include=endpoints',
    `/v1/merchants/shop/deliveries/${id}`,
    '/v1/audit',
    '/v1/alerts',
  ];
  const shown = [...(await Promise.all(paths.map((path) => bmq.ok('GET', path)))), bmq.logs];
  for (const secret of secrets) {
    expect(JSON.stringify(shown)).not.toContain(secret);
    expect(await itemsHolding(bmq, secret)).toEqual([]);
  }
}

describe('Basic auth', () => {
  const auth = { type: 'basic', username: 'bmq', password: PASSWORD };
  const encoded = Buffer.from(`bmq:${PASSWORD}`).toString('base64');

  it('is sent, and never shown again, even if the receiver quotes it', async () => {
    const respond = ({ headers }) => ({ body: `You sent ${headers.authorization}` });
    const shop = await bmq.addMerchant('shop', { endpoint: { auth }, respond });
    await bmq.publish('order', 'shop');
    await bmq.advance(1000);
    expect((await bmq.ok('POST', `${PATH}/test`)).reply).toBe('You sent Basic (hidden)');
    expect(authorizations(shop)).toEqual([`Basic ${encoded}`, `Basic ${encoded}`]);
    await expectNowhere(PASSWORD, encoded);
  });

  it('is kept by a PUT of what was read, but not for another host', async () => {
    const shop = await bmq.addMerchant('shop', { endpoint: { auth } });
    const read = await bmq.ok('GET', PATH);
    expect(read.auth).toEqual({ ...auth, password: null });
    expect(await bmq.ok('PUT', PATH, read)).toMatchObject({ version: 1 });
    await bmq.ok('PUT', PATH, { ...read, url: `${shop.url}/v2` });
    await bmq.ok('POST', `${PATH}/test`);
    expectProblem(
      await bmq.api('PUT', PATH, { ...read, url: 'http://127.0.0.1:9/' }),
      400,
      'auth.password',
      /new host/,
    );
    await bmq.ok('PUT', PATH, { ...read, auth: null });
    await bmq.ok('POST', `${PATH}/test`);
    expect(authorizations(shop)).toEqual([`Basic ${encoded}`, undefined]);
    expectProblem(await bmq.api('PUT', PATH, read), 400, 'auth.password', /none is stored/);
  });

  it.each([
    [{ auth: { ...auth, username: 'a:b' } }, 'auth.username'],
    [{ auth: { ...auth, password: 'a\nb' } }, 'auth.password'],
    [{ auth: { ...auth, password: 123456 } }, 'auth.password'],
    [{ auth: { ...auth, type: 'digest' } }, 'auth.type'],
    [{ auth: 'bmq:123456' }, 'auth'],
    [{ auth, headers: { Authorization: 'x' } }, 'headers.authorization'],
  ])('refuses %j', async (settings, field) => {
    const { url } = await bmq.addMerchant('shop');
    const response = await bmq.api('PUT', PATH, { url, messageTypes: [], ...settings });
    expectProblem(response, 400, field);
    expect(response.text).not.toContain('123456');
  });
});

describe('OAuth', () => {
  let [server, shop, auth, valid] = [];
  const issue = (more = { expires_in: 3600 }) => {
    valid = `token-${server.requests.length}`;
    return { body: JSON.stringify({ access_token: valid, token_type: 'Bearer', ...more }) };
  };
  async function send(count = 1, from = shop.requests.length * 100) {
    await bmq.publishMany('order', 'shop', count, from);
    await bmq.settle();
  }

  beforeEach(async () => {
    server = bmq.receiver.inbox(() => ({ ...issue(), afterMs: 50 }));
    auth = {
      type: 'oauth2',
      tokenUrl: server.url,
      clientId: 'the client',
      clientSecret: PASSWORD,
      scope: 'hooks orders',
    };
    const respond = ({ headers }) => (headers.authorization === `Bearer ${valid}` ? 200 : 401);
    shop = await bmq.addMerchant('shop', { endpoint: { auth }, respond });
  });

  it('asks once for many calls, and again shortly before the token expires', async () => {
    await send(30);
    expect(server.requests).toMatchObject([{ body: 'grant_type=client_credentials&scope=hooks+orders' }]);
    const sent = Buffer.from(authorizations(server)[0].replace('Basic ', ''), 'base64').toString();
    expect(sent.split(':').map(decodeURIComponent)).toEqual(['the client', PASSWORD]);
    await bmq.leap(3_560_000);
    await send();
    expect([server.requests.length, shop.requests.length, shop.accepted.length]).toEqual([2, 31, 31]);
    await expectNowhere(PASSWORD, 'token-1', 'token-2');
  });

  it('renews once on a 401, within the same attempt', async () => {
    await send();
    valid = 'revoked';
    await send(5);
    expect([server.requests.length, shop.accepted.length]).toEqual([2, 6]);
    expect((await bmq.deliveries('shop')).map(({ attempts }) => attempts.length)).toEqual([1, 1, 1, 1, 1, 1]);

    shop.respond = () => 401;
    shop.requests.length = 0;
    await send(1, 9000);
    expect(authorizations(shop)).toEqual(['Bearer token-2', 'Bearer token-3']);
    expect(await bmq.deliveries('shop', { status: 'retrying' })).toMatchObject([{ attempts: [{ error: 'HTTP 401' }] }]);
  });

  it('does not repeat an at-most-once call, but renews the token for the next', async () => {
    await bmq.addType('order', { delivery: { guarantee: 'at-most-once' } });
    await send();
    valid = 'revoked';
    await send();
    await send();
    expect(authorizations(shop)).toEqual(['Bearer token-1', 'Bearer token-1', 'Bearer token-2']);
  });

  it('puts the secret in the body for a server that wants it there, and remembers that', async () => {
    server.respond = ({ body }) =>
      new URLSearchParams(body).get('client_secret') === PASSWORD ? issue({ expires_in: '10' }) : 401;
    await send();
    await bmq.leap(10_000);
    await send();
    expect([authorizations(server).map(Boolean), shop.accepted.length]).toEqual([[true, false, false], 2]);
  });

  it('uses no token of other credentials', async () => {
    await send();
    await bmq.ok('PUT', PATH, { url: shop.url, messageTypes: ['*'], auth: { ...auth, clientSecret: 'another' } });
    await send();
    expect(authorizations(shop)).toEqual(['Bearer token-1', 'Bearer token-2']);
  });

  it.each([
    [410, 'HTTP 410'],
    [{ status: 302, headers: { location: '/elsewhere' } }, 'HTTP 302'],
    [{ status: 401, body: '{"error":"invalid_client"}' }, 'HTTP 401 (invalid_client)'],
    [{ status: 400, body: '{"error":"call 555 0100"}' }, 'HTTP 400'],
    [{ body: '<html>' }, 'the reply has no access_token'],
    [{ body: '{"access_token":"a\\r\\nx-evil: 1"}' }, 'its access_token cannot be sent in a header'],
    ['hang', 'timeout after 1000 ms'],
  ])("takes a token server's %j for the endpoint's trouble", async (answer, error) => {
    server.respond = () => answer;
    const other = await bmq.addMerchant('other');
    await Promise.all([send(12), bmq.publish('order', 'other')]);
    await bmq.until(async () => (await bmq.list('/v1/alerts')).length > 0);
    const { state } = await bmq.ok('GET', PATH);
    expect(state).toMatchObject({ status: 'circuit-open', lastError: { error: `token server: ${error}` } });
    expect([shop.requests.length, other.accepted.length]).toEqual([0, 1]);
    server.respond = () => issue();
    await bmq.ok('POST', `${PATH}/enable`);
    await bmq.until(() => shop.accepted.length === 12);
  });

  it('keeps the token URL under the address guard, when it is saved and when it is dialled', async () => {
    const put = (changes) => bmq.api('PUT', PATH, { url: shop.url, messageTypes: [], auth: { ...auth, ...changes } });
    expectProblem(await put({ tokenUrl: 'ftp://127.0.0.1/token' }), 400, 'auth.tokenUrl', /scheme/);
    expectProblem(
      await put({ tokenUrl: 'http://127.0.0.1:9/', clientSecret: null }),
      400,
      'auth.clientSecret',
      /new host/,
    );

    const lookup = (_host, _options, callback) => callback(null, [{ address: '127.0.0.1', family: 4 }]);
    const sender = new Sender('public', bmq.clock, { lookup });
    const tokenUrl = `https://login.example:${bmq.receiver.port}/`;
    const endpoint = { url: 'https://shop.example/', profile: 'custom', auth: { ...auth, tokenUrl } };
    const connections = bmq.receiver.connections();
    const { failure } = await sender.call(endpoint, MESSAGE, { timeoutMs: 1000 });
    sender.close();
    expect([failure.error, bmq.receiver.connections()]).toEqual([
      'token server: the host is not a public address',
      connections,
    ]);
  });
});
