import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { verify as verifyGitHub } from '@octokit/webhooks-methods';
import fc from 'fast-check';
import Stripe from 'stripe';
import { beforeAll, describe, expect, it } from 'vitest';
import { EVENT_ID_PATTERN } from '../../shared/domain/config/names.ts';
import { buildRequest } from '../../shared/domain/webhook/request.ts';
import { expectProblem, useHarness } from '../api/support.ts';
import { MESSAGE } from '../support/messages.ts';

const bmq = useHarness({ ticks: false });
const SECRET = ' ein Geheimnis, 密钥 ';
const DATA = '{"id":9007199254740993,"total":10.50,"note":"{body} {signature} $& 中文"}';
let shops = 0;

/** The settings that the manual gives for receivers that are written for this service. */
function settingsInManual(service) {
  const manual = readFileSync('docs/receiving.md', 'utf8');
  return JSON.parse(new RegExp(`written for ${service}.*\\n\\n\`\`\`json\\n([^\`]+)`).exec(manual)[1]);
}

async function received(settings, id = 'e1') {
  const shop = await bmq.addMerchant(`shop-${shops++}`, {
    endpoint: { profile: 'custom', secret: SECRET, ...settings },
  });
  await bmq.ok(
    'POST',
    '/v1/events',
    `{"topic":"order","merchantId":"${shop.id}","id":${JSON.stringify(id)},"data":${DATA}}`,
  );
  await bmq.until(() => shop.requests.length > 0);
  return { ...shop.requests[0], shop };
}

beforeAll(() => bmq.addType('order'));

describe("with the manual's settings", () => {
  it("GitHub's verifier accepts a request, and no other body or secret", async () => {
    const { body, headers, id } = await received(settingsInManual('GitHub'));
    const signature = headers['x-hub-signature-256'];
    expect(body).toBe(DATA);
    expect(await verifyGitHub(SECRET, body, signature)).toBe(true);
    expect([
      await verifyGitHub(SECRET, `${body} `, signature),
      await verifyGitHub(SECRET.trim(), body, signature),
    ]).toEqual([false, false]);
    expect(headers).toMatchObject({
      'x-github-event': 'order',
      'x-github-delivery': id,
      'content-type': 'application/json',
    });
  });

  it("Stripe's verifier accepts a request, and no other body, secret or time", async () => {
    const { body, headers, at } = await received({ ...settingsInManual('Stripe'), secret: 'whsec_abc' });
    const verify = (text, secret, now) => () =>
      Stripe.webhooks.constructEvent(text, headers['stripe-signature'], secret, 300, undefined, now);
    expect(verify(body, 'whsec_abc', at)()).toMatchObject({ total: 10.5 });
    expect(verify(`${body} `, 'whsec_abc', at)).toThrow(/No signatures found/);
    expect(verify(body, 'whsec_abd', at)).toThrow(/No signatures found/);
    expect(verify(body, 'whsec_abc', at + 400_000)).toThrow(/tolerance/);
  });
});

it('fills each placeholder once, and logs the body that was sent', async () => {
  const signature = {
    header: 'X-Sig',
    algorithm: 'SHA-512',
    encoding: 'Base64',
    signs: '{id}\n{type}\n{merchantId}\n{timestamp}\n{body}',
    value: 'v2 {signature}',
  };
  const { headers, id, shop } = await received({ signature, headers: { 'x-meta': '{"shop": "{merchantId}"}' } });
  const signed = [id, 'order', shop.id, headers['webhook-timestamp'], DATA].join('\n');
  expect(headers['x-sig']).toBe(`v2 ${createHmac('sha512', SECRET).update(signed).digest('base64')}`);
  expect([headers['x-meta'], headers['webhook-signature']]).toEqual([`{"shop": "${shop.id}"}`, undefined]);
  await bmq.settle();
  const logged = await bmq.ok('GET', `/v1/merchants/${shop.id}/deliveries/${id}`);
  expect(logged).toMatchObject({
    body: DATA,
    attempts: [{ requestHeaders: { 'x-sig': headers['x-sig'], 'x-meta': null } }],
  });
});

it("keeps an event's id inside its header", async () => {
  const id = ' 订单 50% \u2028x: y/1 ';
  expect(decodeURIComponent((await received({}, id)).headers['bmq-event-id'])).toBe(id);
  const endpoint = { url: 'https://shop.example/', profile: 'custom', secret: 's' };
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary', minLength: 1 }).filter((text) => EVENT_ID_PATTERN.test(text)),
      (eventId) => {
        const header = buildRequest(endpoint, { ...MESSAGE, eventId }, 0).headers['bmq-event-id'];
        expect([/^[ -~]+$/.test(header), decodeURIComponent(header.trim())]).toEqual([true, eventId]);
      },
    ),
    { seed: 1 },
  );
});

describe('saving', () => {
  const PATH = '/v1/merchants/saving/endpoints/main';
  const put = (settings) =>
    bmq.api('PUT', PATH, { url: 'http://127.0.0.1:9/', messageTypes: [], profile: 'custom', ...settings });
  const signed = (signature, more = {}) => ({ signature: { header: 'X-Sig', ...signature }, ...more });
  beforeAll(() => bmq.ok('PUT', '/v1/merchants/saving', {}));

  it.each([
    [signed({ signs: '{timestamp}' }), 'signature.signs', /leaves out the body/],
    [signed({ signs: '{Body}' }), 'signature.signs', /\{Body\} is no placeholder/],
    [signed({ signs: '{timestamp.{body}' }), 'signature.signs', /brace/],
    [signed({ signs: '{body}{signature}' }), 'signature.signs', /\{signature\} is no placeholder/],
    [signed({ signs: '{body}{body}' }), 'signature.signs', /only once/],
    [signed({ value: 't={timestamp}' }), 'signature.value', /must hold \{signature\}/],
    [signed({ value: '{signature}{body}' }), 'signature.value', /\{body\} is no placeholder/],
    [signed({ value: '{signature}\r\nx: y' }), 'signature.value', /printable/],
    [signed({ algorithm: 'md5' }), 'signature.algorithm', /sha256, sha512, sha1/],
    [signed({ header: 'X-Sig:' }), 'signature.header', /without a colon/],
    [signed({ header: 'Host' }), 'signature.header', /itself sets/],
    [signed({}, { headers: { 'x-sig': '1' } }), 'signature.header', /one of headers/],
    [signed({}, { profile: 'standard' }), 'signature', /only the profile custom/],
    [{ headers: { 'x-event': '{body}' } }, 'headers.x-event', /no placeholder/],
    [{ headers: { 'x-event': '{constructor}' } }, 'headers.x-event', /no placeholder/],
    [{ headers: { 'bmq-merchant-id': '7' } }, 'headers.bmq-merchant-id', /itself sets/],
    [{ secret: ' ' }, 'secret', /empty/],
  ])('refuses %j', async (settings, field, message) => expectProblem(await put(settings), 400, field, message));

  it('makes a secret if none is given, keeps it, and cannot rotate it', async () => {
    const { body } = await put(signed({}));
    expect(body.signature).toEqual({
      header: 'X-Sig',
      algorithm: 'sha256',
      encoding: 'hex',
      signs: '{body}',
      value: '{signature}',
    });
    expect(await bmq.ok('PUT', PATH, await bmq.ok('GET', PATH))).toMatchObject({ version: body.version });
    expect(await bmq.ok('GET', `${PATH}/secret`)).toEqual({ secret: body.secret });
    expectProblem(await bmq.api('POST', `${PATH}/rotate-secret`), 409, undefined, /one signature/);
    await put({ secret: '\uFEFFfrom a file\r\n' });
    expect(await bmq.ok('GET', `${PATH}/secret`)).toEqual({ secret: 'from a file' });
  });
});
