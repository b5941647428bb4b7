import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startHarness } from '../support/harness.ts';

const dir = mkdtempSync(join(tmpdir(), 'bmq-console-'));
const PAGE = '<!doctype html><meta property="csp-nonce" nonce="__CSP_NONCE__">';
const SCRIPT = `console.log(${JSON.stringify('é'.repeat(5000))})`;
const FONT = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
let bmq;

const get = (path, headers = {}) => fetch(bmq.url + path, { headers, redirect: 'manual' });

beforeAll(async () => {
  mkdirSync(join(dir, 'assets'));
  writeFileSync(join(dir, 'index.html'), PAGE);
  writeFileSync(join(dir, 'outside.js'), 'not an asset');
  writeFileSync(join(dir, 'assets/app-1a2b.js'), SCRIPT);
  writeFileSync(join(dir, 'assets/font-1a2b.woff2'), FONT);
  bmq = await startHarness({ consoleDir: dir, stage: 'prod' });
});

afterAll(async () => {
  await bmq.close();
  rmSync(dir, { recursive: true });
});

it('the page needs no key, and has a strict policy with a new nonce each time', async () => {
  const nonces = new Set();
  for (const response of [await get('/'), await get('/')]) {
    const policy = response.headers.get('content-security-policy');
    const [, nonce] = /style-src 'self' 'nonce-(.{24})'/.exec(policy);
    nonces.add(nonce);
    expect(await response.text()).toBe(PAGE.replace('__CSP_NONCE__', nonce));
    expect(policy.split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    expect(policy).not.toMatch(/unsafe|\*|http/);
    expect(response.headers.get('cache-control')).toBe('no-store');
    expect(response.headers.get('x-content-type-options')).toBe('nosniff');
  }
  expect(nonces.size).toBe(2);
});

it('a stage without its slash leads to the stage with it', async () => {
  const response = await get('');
  expect(response.status).toBe(302);
  expect(new URL(response.headers.get('location'), bmq.url).href).toBe(`${bmq.url}/`);
});

it('assets are cached for good, and compressed for whoever accepts that', async () => {
  for (const [accepted, encoding] of [
    ['br, gzip', 'gzip'],
    ['identity', null],
  ]) {
    const response = await get('/assets/app-1a2b.js', { 'accept-encoding': accepted });
    expect(response.headers.get('content-encoding')).toBe(encoding);
    expect(response.headers.get('content-type')).toMatch(/^text\/javascript/);
    expect(response.headers.get('cache-control')).toMatch(/immutable/);
    expect(await response.text()).toBe(SCRIPT);
  }
});

it('a font arrives byte for byte', async () => {
  expect(Buffer.from(await (await get('/assets/font-1a2b.woff2')).arrayBuffer())).toEqual(FONT);
});

it.each(['gone.js', '..%2Foutside.js', '..%252Foutside.js', '..%5Coutside.js', 'a%00.js', `${'a'.repeat(300)}.js`])(
  'the asset %.20s is not found',
  async (name) => {
    const response = await get(`/assets/${name}`);
    expect([response.status, response.headers.get('content-type')]).toEqual([404, 'application/problem+json']);
  },
);

it('until the console is built, its page says so and has the browser ask again', async () => {
  rmSync(join(dir, 'index.html'));
  const response = await get('/');
  expect(response.status).toBe(503);
  const [, script] = /<script src="(.+?)">.*being built/s.exec(await response.text());
  expect(await (await get(`/${script}`)).text()).toMatch(/location.reload/);
});
