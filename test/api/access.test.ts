import { beforeAll, describe, expect, it } from 'vitest';
import { expectProblem, useHarness } from './support.ts';

const h = useHarness();

const OWN = '/v1/merchants/{merchantId}';
const ENDPOINT = `${OWN}/endpoints/{endpointId}`;
/** Who besides an admin may call what. Any other route of the OpenAPI document, a new one too, must be for admins. */
const OPEN_TO = {
  nobody: ['GET /healthz', 'GET /openapi.json'],
  publisher: ['GET /v1/me', 'POST /v1/events', 'POST /v1/events/batch', `POST ${OWN}/events/{eventId}/cancel`],
  merchant: [
    'GET /v1/me',
    `GET ${OWN}`,
    `GET ${OWN}/message-types`,
    `GET ${OWN}/endpoints`,
    `GET ${ENDPOINT}`,
    `PUT ${ENDPOINT}`,
    `DELETE ${ENDPOINT}`,
    `GET ${ENDPOINT}/secret`,
    `POST ${ENDPOINT}/rotate-secret`,
    `POST ${ENDPOINT}/enable`,
    `POST ${ENDPOINT}/test`,
    `POST ${ENDPOINT}/poll`,
    `POST ${ENDPOINT}/ack`,
    `GET ${OWN}/deliveries`,
    `GET ${OWN}/deliveries/{deliveryId}`,
    `POST ${OWN}/deliveries/{deliveryId}/replay`,
    'GET /v1/events',
    `GET ${OWN}/events/{eventId}`,
    `POST ${OWN}/recover`,
    `PUT ${OWN}/mute`,
    `DELETE ${OWN}/mute`,
    'GET /v1/waiting',
    'GET /v1/jobs',
    'GET /v1/jobs/{jobId}',
    'POST /v1/jobs/{jobId}/cancel',
  ],
};

let operations = [];
const keys = {};
const theirs = {};

const newKey = (request) => h.ok('POST', '/v1/keys', request);
function call(operation, key, params = {}, query = '') {
  const [method, template] = operation.split(' ');
  const path = template.replaceAll(/\{(\w+)\}/g, (_, name) => params[name] ?? 'absent');
  return h.api(method, path + query, undefined, { key });
}

beforeAll(async () => {
  const { paths } = await h.ok('GET', '/openapi.json', undefined, { key: null });
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  await h.addType('order', { fields: [{ name: 'n', from: 'n' }] });
  await h.addMerchant('shop');
  // Its id starts with the other's, as a careless range would let through.
  await h.addMerchant('shop-rival');
  await h.publishMany('order', 'shop-rival', 3);
  await h.publish('order', 'shop', { n: 1, costPrice: 7 }, 'own');
  await h.until(async () => (await h.deliveries('shop-rival')).length === 3 && (await h.deliveries('shop')).length);
  theirs.deliveryId = (await h.deliveries('shop-rival'))[0].id;
  theirs.jobId = (await h.ok('POST', '/v1/merchants/shop-rival/recover', { since: 0 })).id;
  for (const role of ['admin', 'publisher']) keys[role] = (await newKey({ role })).key;
  keys.merchant = (await newKey({ role: 'merchant', merchantId: 'shop' })).key;
});

describe('every route of the OpenAPI document', () => {
  it('includes those that are expected to be open', () => {
    expect(operations).toEqual(expect.arrayContaining(Object.values(OPEN_TO).flat()));
  });

  it.each([
    ['no key', null],
    ['an empty key', ''],
    ['a wrong key', 'wrong'],
  ])('refuses %s, but for the two public ones', async (_, key) => {
    for (const operation of operations) {
      const { status } = await call(operation, key);
      expect([operation, status]).toEqual([operation, OPEN_TO.nobody.includes(operation) ? 200 : 401]);
    }
  });

  it.each(['admin', 'publisher', 'merchant'])('lets the role %s in only where it belongs', async (role) => {
    const allowed = role === 'admin' ? operations : [...OPEN_TO.nobody, ...OPEN_TO[role]];
    for (const operation of operations) {
      const { status } = await call(operation, keys[role], role === 'merchant' ? { merchantId: 'shop' } : {});
      const outcome = status === 401 || status === 403 || status >= 500 ? status : 'let in';
      expect([operation, outcome]).toEqual([operation, allowed.includes(operation) ? 'let in' : 403]);
    }
  });

  it("refuses a merchant key under another merchant's id, whether or not that exists", async () => {
    for (const operation of operations.filter((each) => each.includes('{merchantId}'))) {
      for (const merchantId of ['shop-rival', 'SHOP', 'absent']) {
        const { status } = await call(operation, keys.merchant, { ...theirs, merchantId, endpointId: 'main' });
        expect([operation, status]).toEqual([operation, 403]);
      }
    }
  });

  it("gives a merchant key nothing of another's by id, cursor or filter", async () => {
    const { nextCursor } = await h.ok('GET', '/v1/merchants/shop-rival/deliveries?limit=1');
    const queries = ['', `?cursor=${nextCursor}`, '?merchantId=shop-rival', '?eventId=event-0', '?search=rival'];
    for (const operation of operations.filter((each) => /^GET \/v1|\{(deliveryId|jobId)\}/.test(each))) {
      for (const query of queries) {
        const { status, text } = await call(operation, keys.merchant, { ...theirs, merchantId: 'shop' }, query);
        expect(text, operation + query).not.toMatch(/rival|event-0/);
        if (/deliveryId|jobId/.test(operation) || query.includes('cursor')) expect([400, 403, 404]).toContain(status);
      }
    }
  });
});

describe('a merchant key', () => {
  it('never sees the fields that the rule left out', async () => {
    const path = `/v1/merchants/shop/deliveries/${(await h.deliveries('shop'))[0].id}`;
    expect((await h.ok('GET', path)).sourceData).toBe('{"n":1,"costPrice":7}');
    const { status, text } = await h.api('GET', path, undefined, { key: keys.merchant });
    expect(status).toBe(200);
    expect(text).not.toContain('costPrice');
  });

  it('sees its own recoveries and no other job', async () => {
    const own = await h.ok('POST', '/v1/merchants/shop/recover', { since: 0 }, { key: keys.merchant });
    await h.ok('POST', '/v1/jobs', { action: 'discard', merchantId: 'shop', dryRun: true });
    const { items } = await h.ok('GET', '/v1/jobs', undefined, { key: keys.merchant });
    expect(items.map(({ id }) => id)).toEqual([own.id]);
  });

  it("cannot lift the operator's mute", async () => {
    await h.ok('PUT', '/v1/merchants/shop/mute');
    await h.ok('PUT', '/v1/merchants/shop/mute', { minutes: 5 }, { key: keys.merchant });
    expect(Object.keys((await h.ok('GET', '/v1/merchants/shop')).mutes)).toEqual(['operator', 'merchant']);
    await h.ok('DELETE', '/v1/merchants/shop/mute', undefined, { key: keys.merchant });
    expect(Object.keys((await h.ok('GET', '/v1/merchants/shop')).mutes)).toEqual(['operator']);
  });

  it('ends with its merchant, even if the id is used again', async () => {
    await h.ok('PUT', '/v1/merchants/brief', {});
    const { id, key } = await newKey({ role: 'merchant', merchantId: 'brief' });
    expect(await h.ok('GET', '/v1/me', undefined, { key })).toEqual({
      keyId: id,
      role: 'merchant',
      merchantId: 'brief',
    });
    await h.ok('DELETE', '/v1/merchants/brief');
    await h.ok('PUT', '/v1/merchants/brief', {});
    expectProblem(await h.api('GET', '/v1/me', undefined, { key }), 401);
    expect(await h.list('/v1/keys', { merchantId: 'brief' })).toEqual([]);
  });
});

describe('keys', () => {
  it('are listed without their text, and revoked', async () => {
    const { id, key } = await newKey({ role: 'publisher', name: 'Checkout' });
    const listed = await h.list('/v1/keys', { limit: 1 });
    expect(listed).toContainEqual({ id, role: 'publisher', name: 'Checkout', createdAt: expect.any(String) });
    await h.ok('GET', '/v1/me', undefined, { key });
    const altered = key.slice(0, -1) + (key.endsWith('0') ? '1' : '0');
    expectProblem(await h.api('GET', '/v1/me', undefined, { key: altered }), 401);

    expect((await h.api('DELETE', `/v1/keys/${id}`)).status).toBe(204);
    expectProblem(await h.api('GET', '/v1/me', undefined, { key }), 401);
    expect(JSON.stringify([await h.list('/v1/audit'), h.logs])).not.toContain(key.slice(-32));
  });

  it.each([
    [{ role: 'merchant' }, 400],
    [{ role: 'admin', merchantId: 'shop' }, 400],
    [{ role: 'merchant', merchantId: 'absent' }, 422],
  ])('are not made for %j', async (request, status) => {
    expectProblem(await h.api('POST', '/v1/keys', request), status, 'merchantId');
  });
});
