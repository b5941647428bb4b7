import { afterAll, expect, it } from 'vitest';
import { AUTHORITY, useCertificates } from '../support/certificates.ts';
import { startHarness } from '../support/harness.ts';
import { placesOf, savedSecrets, useCli } from './support.ts';

const h = useCli();
const ca = useCertificates().issue('authority', undefined, AUTHORITY).cert;
const apply = (text, ...flags) =>
  h.bmq(['apply', h.file(text), '--json', ...flags], { env: { PASSWORD: 'from-env', CA: ca } });
const typeIs = () => h.ok('GET', '/v1/message-types/order.paid');
const [OLD, NEW] = ['old', 'new'].map((name) => `topic: paid, fields: [{name: ${name}, from: n}]`);
const typeFile = (definition, rollout?) =>
  `messageTypes:\n  - {name: order.paid, ${definition}${rollout ? `, rollout: ${rollout}` : ''}}`;
const closers = [];
afterAll(() => Promise.all(closers.map((close) => close())));

const WHOLE = `
messageTypes:
  - name: order.paid
    topic: paid
    audience: [007, erp, hub]
    example: {total: 10.50, paid: true}
    schema: {type: object, required: [total], properties: {total: {minimum: 0}}}
    rollout:
      definition: {${NEW}}
      merchants: [007]
merchants:
  - {id: 007, partners: [erp]}
  - id: erp
    partners: [hub]
    endpoints:
      - id: main
        url: https://127.0.0.1:9/hooks
        messageTypes: [order.*]
        when: [{path: total, op: gte, value: 10}]
        profile: custom
        signature: {header: X-Sig, value: "sha256={signature}"}
        auth: {type: basic, username: 0042, password: {env: PASSWORD}}
        tls: {ca: {env: CA}}
  - {id: hub, partners: [erp]}
`;

it('applies all of it in one run, whatever the order, and exports what changes nothing', async () => {
  const secrets = h.path();
  const first = await apply(WHOLE, '--secrets-out', secrets);
  expect(first).toMatchObject({ code: 0, json: { created: 6, errors: [] } });
  expect(first.stdout).not.toMatch(/from-env|BEGIN/);
  expect(savedSecrets(secrets)).toEqual({
    'erp/main': (await h.ok('GET', '/v1/merchants/erp/endpoints/main/secret')).secret,
  });
  expect(await typeIs()).toMatchObject({
    audience: ['007', 'erp', 'hub'],
    example: { paid: true },
    rollout: { merchants: ['007'] },
  });
  expect(await h.list('/v1/merchants', { include: 'endpoints' })).toMatchObject([
    { partners: ['erp'] },
    { partners: ['hub'], endpoints: [{ auth: { username: '0042' }, when: [{ value: 10 }], tls: { ca: null } }] },
    { partners: ['erp'] },
  ]);

  const { stdout: exported } = await h.bmq(['export']);
  expect(exported).toContain('10.50');
  expect(exported).not.toMatch(/from-env|BEGIN/);
  for (const text of [WHOLE, exported])
    expect((await apply(text, '--prune')).json).toMatchObject({ changes: [], errors: [] });

  const empty = await startHarness();
  closers.push(empty.close);
  const elsewhere = await h.bmq(['apply', h.file(exported), '--json'], { env: { BMQ_URL: empty.url } });
  expect(elsewhere.json.errors.map(({ field }) => field).sort()).toEqual(['auth.password', 'tls.ca']);
});

it('keeps, ends, starts and promotes a rollout', async () => {
  const refused = await apply(typeFile(OLD));
  expect([refused.code, refused.json.errors[0].message]).toEqual([2, expect.stringContaining('rollout: null')]);
  expect((await apply(typeFile('topic: paid'))).json.changes).toEqual([]);

  await apply(typeFile(`${OLD}, audience: null, example: null, schema: null`, 'null'));
  expect([(await typeIs()).version, (await typeIs()).rollout]).toEqual([2, undefined]);
  await apply(typeFile(OLD, `{definition: {${NEW}}, merchants: [erp]}`));
  expect((await typeIs()).rollout.merchants).toEqual(['erp']);
  expect((await apply(typeFile(NEW, 'null'))).json).toMatchObject({ updated: 1, deleted: 0, errors: [] });
  expect([(await typeIs()).version, (await typeIs()).rollout]).toEqual([3, undefined]);
});

it('finds each bad link before it writes anything', async () => {
  const result = await apply(`messageTypes:
  - name: fresh
    topic: fresh
    schema: {type: array}
    example: {}
    rollout:
      definition: {topic: other}
      merchants: [nobody]
merchants:
  - id: lonely
    partners: [epr]
    endpoints:
      - {id: main, url: "http://127.0.0.1:9/", messageTypes: [odrer.*]}`);
  expect(placesOf(result)).toEqual([
    '5 example',
    '7 definition.topic',
    '8 merchants',
    '11 partners',
    '13 messageTypes',
  ]);
  expect((await h.api('GET', '/v1/merchants/lonely')).status).toBe(404);
  const warned = await h.bmq(['apply', h.file(typeFile(`${NEW}, audience: [erp, epr]`)), '--dry-run']);
  expect([warned.code, warned.stderr]).toEqual([0, expect.stringContaining('audience of order.paid: epr.')]);
});

it('imports stores, their vendor and its settings from a sheet, and keeps them when cells are empty', async () => {
  const inbox = h.receiver.inbox();
  const run = (text, ...flags) => h.bmq(['import', h.file(text, `${Math.random()}.csv`), '--json', ...flags]);
  const sheet = `Merchant ID,Partner,URL,Message types,Secret,Signature header,Signature value,Basic username,Basic password
s1,vendor; erp,,,,,,,
vendor,,${inbox.url},order.*,any text,X-Sig,sha256={signature},bmq,hunter2
`;
  expect((await run(sheet, '--test')).json).toMatchObject({ created: 3, errors: [], tests: [{ success: true }] });
  expect(inbox.requests[0].headers).toMatchObject({
    authorization: `Basic ${btoa('bmq:hunter2')}`,
    'x-sig': expect.stringMatching(/^sha256=/),
  });
  expect((await run(`merchantId,url\ns1,\nvendor,${inbox.url}`)).json).toMatchObject({ changes: [], errors: [] });
  expect((await h.ok('GET', '/v1/merchants/s1')).partners).toEqual(['vendor', 'erp']);

  expect(placesOf(await run('merchantId,partners\ns2,vendro'))).toEqual(['2 partners']);
  expect(placesOf(await run('merchantId,signatureAlgorithm\nvendor,md5'))).toEqual(['2 signatureAlgorithm']);
  const contradicting = await run('merchantId,basicPassword\nvendor,hunter3\nvendor,hunter4');
  expect([placesOf(contradicting), contradicting.stdout.includes('hunter')]).toEqual([['3 basicPassword'], false]);
});

it("tells the story of a store's event with its partners' attempts", async () => {
  await h.until(async () => (await typeIs()).status === 'active');
  await h.publish('paid', 's1', { n: 'ORDER-1' });
  await h.advance(2000);
  const { stdout } = await h.bmq(['find', 'ORDER-1', '--merchant', 's1']);
  expect(stdout).toMatch(/to main of the partner vendor: delivered\n.*HTTP 200/);
});
