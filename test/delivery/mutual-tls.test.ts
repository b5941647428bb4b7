import { once } from 'node:events';
import { createServer } from 'node:https';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { DAY_MS } from '../../shared/domain/time.ts';
import { expectProblem, useHarness } from '../api/support.ts';
import { AUTHORITY, useCertificates } from '../support/certificates.ts';
import { itemsHolding } from '../support/table.ts';

const bmq = useHarness({ ticks: false });
const { issue, openssl, read } = useCertificates();
const ca = issue('authority', undefined, AUTHORITY).cert;
const otherCa = issue('other-authority', undefined, AUTHORITY).cert;
const serverPair = issue('server', 'authority', 'subjectAltName=IP:127.0.0.1');
const [alpha, beta] = [issue('alpha', 'authority'), issue('beta', 'authority')];
const PATH = '/v1/merchants/shop/endpoints/main';
const put = (tls, url = 'https://127.0.0.1:9/') => bmq.api('PUT', PATH, { url, messageTypes: [], tls });

/** Notes who each request came from, as far as TLS says. */
async function serve(options = {}) {
  const seen = [];
  const server = createServer(
    { ...serverPair, ca, requestCert: true, ...options },
    ({ socket, headers, url }, response) => {
      seen.push({
        url,
        merchantId: headers['bmq-merchant-id'],
        client: socket.getPeerCertificate().subject?.CN,
        socket,
      });
      response.end('{"access_token":"token"}');
    },
  );
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `https://127.0.0.1:${server.address().port}/`, seen, server };
}

async function errorWith(tls, url) {
  expect((await put(tls, url)).status).toBe(200);
  return (await bmq.ok('POST', `${PATH}/test`)).error;
}

beforeAll(async () => {
  await bmq.addType('order');
  await bmq.ok('PUT', '/v1/merchants/shop', {});
});

it('shares no connection and no TLS session between identities', async () => {
  const { url, seen, server } = await serve({ rejectUnauthorized: false });
  const identities = { alpha: { ...alpha, ca }, beta: { ...beta, ca }, anonymous: { ca }, distrustful: undefined };
  for (const [id, tls] of Object.entries(identities)) await bmq.addMerchant(id, { endpoint: { url, tls } });
  for (const round of [1, 2, 3]) {
    if (round === 3) server.closeAllConnections();
    for (const id of Object.keys(identities)) {
      await bmq.publish('order', id);
      await bmq.settle();
    }
  }
  const pairs = seen.map(({ merchantId, client = 'nobody' }) => `${merchantId} as ${client}`);
  expect(pairs).toEqual(Array(3).fill(['alpha as alpha', 'beta as beta', 'anonymous as nobody']).flat());
  expect(new Set(seen.map(({ socket }) => socket)).size).toBe(6);
  await bmq.ok('DELETE', '/v1/merchants/distrustful');
});

it('says which side does not trust the other', async () => {
  const { url } = await serve();
  expect(await errorWith({ ...alpha, ca: otherCa + ca }, url)).toBeNull();
  expect(await errorWith({ ca }, url)).toMatch(/wants a client certificate/);
  expect(await errorWith({ ...alpha, ca: otherCa }, url)).toMatch(/neither public nor in tls.ca/);
});

it('reaches a token server with the same certificate and authority', async () => {
  const { url, seen } = await serve();
  const auth = { type: 'oauth2', tokenUrl: `${url}token`, clientId: 'id', clientSecret: 'secret' };
  await bmq.ok('PUT', PATH, { url, messageTypes: [], auth, tls: { ...beta, ca } });
  expect(await bmq.ok('POST', `${PATH}/test`)).toMatchObject({ success: true });
  expect(seen).toMatchObject([
    { url: '/token', client: 'beta' },
    { url: '/', client: 'beta' },
  ]);
});

it('takes PEM as people paste it, as the same certificate', async () => {
  const { version } = (await put({ ...alpha, ca })).body;
  const spellings = [
    (pem) => `\uFEFF${pem.replaceAll('\n', '\r\n')}`,
    (pem) => pem.replaceAll('\n', ' '),
    (pem) => pem.replaceAll('\n', '\\n'),
    (pem) => `Bag Attributes\n${pem.replaceAll('\n', '\n    ')}`,
  ];
  for (const spell of spellings) {
    expect((await put({ cert: spell(alpha.cert), key: spell(alpha.key), ca: spell(ca) })).body).toMatchObject({
      version,
    });
  }
  const combined = alpha.key + alpha.cert;
  expect((await put({ cert: combined, key: combined, ca })).body).toMatchObject({ version });
});

it('stores it encrypted, shows only whose it is, and keeps it on a PUT of what was read', async () => {
  const { body } = await put({ ...alpha, ca });
  expect(body).toMatchObject({
    tls: { cert: null, key: null, ca: null },
    certificates: { cert: { subject: 'CN=alpha' }, ca: [{ subject: 'CN=authority' }] },
  });
  expect(await bmq.ok('PUT', PATH, body)).toMatchObject({ version: body.version });
  expect(JSON.stringify([body, await bmq.list('/v1/audit'), bmq.logs])).not.toContain('BEGIN');
  expect(await itemsHolding(bmq, 'BEGIN')).toEqual([]);
});

it('refuses what TLS could not use, and names the field', async () => {
  openssl('pkey -in alpha.key -aes256 -passout pass:secret -out locked.key');
  await put(undefined);
  const cases = [
    [{ ca: 'ca.pem' }, 'tls.ca', /expected PEM/],
    [{ ca: otherCa + ca.slice(0, 200) }, 'tls.ca', /cut off/],
    [{ ca: ca.replace(/\n.{8}/, '\n') }, 'tls.ca', /damaged/],
    [{ ca: null }, 'tls.ca', /there is none/],
    [{ cert: alpha.cert }, 'tls.key', /needs its private key/],
    [{ key: alpha.key }, 'tls.cert', /needs its certificate/],
    [{ cert: alpha.cert, key: beta.key }, 'tls.key', /not the key of/],
    [{ cert: alpha.key, key: alpha.cert }, ['tls.cert', 'tls.key'], /expected PEM/],
    [{ cert: alpha.cert, key: read('locked.key') }, 'tls.key', /passphrase/],
    [alpha.key, 'tls', /expected an object/],
  ];
  for (const [tls, field, message] of cases) {
    const response = await put(tls);
    expectProblem(response, 400, field, message);
    expect(response.text).not.toContain(alpha.key.slice(28, 50));
  }
  expectProblem(await put({ ca }, 'http://127.0.0.1:9/'), 400, 'tls', /https/);

  const { body } = await put(beta);
  await bmq.leap(3 * DAY_MS);
  expect((await bmq.api('PUT', PATH, { ...body, rateLimitPerSecond: 5 })).status).toBe(200);
  expectProblem(await put(alpha), 400, 'tls.cert', /expired/);
});
