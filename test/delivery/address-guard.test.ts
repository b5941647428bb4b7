import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { isAllowedAddress, whyForbidden } from '../../shared/domain/webhook/address-guard.ts';
import { Sender } from '../../shared/http/sender.ts';
import { MESSAGE } from '../support/messages.ts';
import { startReceiver } from '../support/receiver.ts';

describe('the guard, as a function', () => {
  const never = [
    '169.254.169.254',
    '::ffff:169.254.169.254',
    'fd00:ec2::254',
    'fe80::1',
    '0.0.0.0',
    '::',
    '224.0.0.1',
    '64:ff9b::7f00:1',
    '2002:7f00:1::',
    '::7f00:1',
    'name',
  ];
  const loopback = ['127.0.0.1', '127.8.9.1', '::1', '::ffff:127.0.0.1'];
  const inner = ['10.0.0.1', '172.16.0.1', '192.168.1.1', '100.64.0.1', 'fd12::1', '::ffff:10.0.0.1'];
  const open = ['93.184.216.34', '2606:2800:220:1::1'];

  it.each([
    ['public', open],
    ['private', [...loopback, ...inner, ...open]],
    ['loopback', loopback],
  ])('allows just what the %s policy names', (policy, allowed) => {
    expect([...never, ...loopback, ...inner, ...open].filter((address) => isAllowedAddress(address, policy))).toEqual(
      allowed,
    );
  });

  it.each([
    'https://[::ffff:127.0.0.1]/',
    'https://2130706433/',
    'https://0x7f.1/',
    'https://017700000001/',
    'http://shop.example/',
    'ftp://shop.example/',
  ])('refuses %s by default', (url) => expect(whyForbidden(new URL(url), 'public')).toBeDefined());
});

describe('the guard, when dialling', () => {
  let receiver;
  beforeAll(async () => {
    receiver = await startReceiver();
  });
  afterAll(() => receiver.close());

  const toLoopback = (_host, _options, callback) => callback(null, [{ address: '127.0.0.1', family: 4 }]);
  async function call(policy, url, resolve = toLoopback) {
    const sender = new Sender(policy, systemClock, { lookup: resolve });
    const endpoint = { url, profile: 'standard', secret: 'whsec_c2VjcmV0', oldSecrets: [] };
    const result = await sender.call(endpoint, MESSAGE, {
      timeoutMs: 2000,
    });
    sender.close();
    return result;
  }

  it.each(['shop.example', '[::ffff:127.0.0.1]', '2130706433'])(
    'opens no connection to %s, which is loopback in disguise',
    async (host) => {
      const before = receiver.connections();
      expect(await call('public', `https://${host}:${receiver.port}/`)).toMatchObject({
        failure: { error: 'the host is not a public address' },
      });
      expect(receiver.connections()).toBe(before);
    },
  );

  it('connects to the address that it checked', async () => {
    const { url } = receiver.inbox();
    expect(await call('loopback', url.replace('127.0.0.1', 'shop.example'))).toEqual({
      request: expect.anything(),
      httpStatus: 200,
      latencyMs: expect.any(Number),
    });
  });

  it('takes a host that does not exist for an ordinary failure of the endpoint', async () => {
    const notFound = (_host, _options, callback) =>
      callback(Object.assign(new Error('shop.example'), { code: 'ENOTFOUND' }));
    expect((await call('public', 'https://shop.example/', notFound)).failure).toEqual({
      kind: 'endpoint',
      error: 'no such host (ENOTFOUND)',
    });
  });

  it('makes one lookup for calls to one host that overlap', async () => {
    let lookups = 0;
    const sender = new Sender('loopback', systemClock, {
      lookup: (...args) => setTimeout(toLoopback, ++lookups * 50, ...args),
    });
    const endpoint = {
      url: receiver.inbox().url.replace('127.0.0.1', 'shop.example'),
      secret: 'whsec_c2VjcmV0',
      oldSecrets: [],
    };
    const results = await Promise.all(
      [1, 2, 3].map((id) => sender.call(endpoint, { ...MESSAGE, id }, { timeoutMs: 5000 })),
    );
    sender.close();
    expect([lookups, results.map(({ httpStatus }) => httpStatus)]).toEqual([1, [200, 200, 200]]);
  });

  it('times out on a lookup that never answers', async () => {
    expect((await call('public', 'https://shop.example/', () => undefined)).failure).toMatchObject({ timedOut: true });
  });
});
