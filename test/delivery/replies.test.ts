import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { Sender } from '../../shared/http/sender.ts';
import { MESSAGE } from '../support/messages.ts';
import { SOUND, sized, UNSOUND } from './odd-replies.ts';

const RULE = { path: 'code', values: ['成功'] };

/** Answers every request with `server.packets`, byte for byte. */
async function rawServer(packets, gapMs = 20) {
  const state = { packets, connections: 0, requests: 0 };
  const server = createServer({ noDelay: true }, (socket) => {
    state.connections++;
    socket.on('error', () => undefined);
    socket.on('data', async () => {
      state.requests++;
      for (const [index, packet] of state.packets.entries()) {
        if (index > 0) await delay(gapMs);
        if (packet === 'close') socket.end();
        else socket.write(packet);
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const sender = new Sender('loopback', systemClock);
  onTestFinished(() => {
    sender.close();
    server.close();
  });
  const endpoint = { url: `http://127.0.0.1:${server.address().port}/`, secret: 'whsec_c2VjcmV0', oldSecrets: [] };
  return Object.assign(state, {
    async call(success?) {
      const { request, ...result } = await sender.call({ ...endpoint, success }, MESSAGE, { timeoutMs: 2000 });
      return result;
    },
  });
}

const DELIVERED = { httpStatus: 200, latencyMs: expect.any(Number), reply: '{"code":"成功"}' };

it.each([
  ...Object.entries(SOUND).map(([name, packets]) => [name, 1, packets]),
  ...Object.entries(UNSOUND).map(([name, packets]) => [name, 2, packets]),
])('takes %s for the success that it is, and needs %i connections for two calls', async (_, connections, packets) => {
  const server = await rawServer(packets);
  expect([await server.call(RULE), await server.call(RULE)]).toEqual([DELIVERED, DELIVERED]);
  expect(server).toMatchObject({ connections, requests: 2 });
});

it('reads a reply the same wherever its packets are cut', async () => {
  const server = await rawServer([], 1);
  const replies = ['chunks', 'gzipped GBK', '100 Continue first'].map((name) => SOUND[name]);
  const whole = [...replies, UNSOUND['LF line ends'], UNSOUND['a length that counts characters']].map((packets) =>
    Buffer.concat(packets.map((packet) => Buffer.from(packet))),
  );
  const cuts = fc.uniqueArray(fc.nat(1000), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...whole), cuts, async (bytes, places) => {
      const starts = [0, ...places.map((place) => place % bytes.length)].sort((a, b) => a - b);
      server.packets = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
      expect(await server.call(RULE)).toEqual(DELIVERED);
    }),
  );
});

it.each([
  ['headers past the limit', [sized(`X-Debug: ${'x'.repeat(310_000)}\r\n`)], 'the reply is not JSON of at most 64 KiB'],
  ['a gzip bomb', [sized('Content-Encoding: gzip\r\n', gzipSync(`${' '.repeat(5e7)}{}`))], 'at most 64 KiB'],
  ['headers that are cut off', ['HTTP/1.1 200 OK\r\nServer: o', 'close'], 'connection closed during the reply'],
  ['a body that never ends', ['HTTP/1.1 200 OK\r\n\r\n{'], 'timeout after 2000 ms'],
])('takes a 200 with %s by its status, but not for a success rule', async (_, packets, error) => {
  const server = await rawServer(packets);
  const [plain, ruled] = await Promise.all([server.call(), server.call(RULE)]);
  expect([plain.httpStatus, plain.failure, ruled.failure.error]).toEqual([
    200,
    undefined,
    expect.stringContaining(error),
  ]);
});

it.each([
  [['HTTP/1.1 410 Gone\nContent-Length: 99\n\n', 'close'], { kind: 'gone' }],
  [[sized('Retry-After : 7\r\n', '', 'HTTP/1.1 429 \x01')], { kind: 'throttled', retryAfterMs: 7000 }],
  [['HTTP/1.1 101 Switching Protocols\r\n\r\n'], { error: 'HTTP 101' }],
  [['HTTP/1.1 100 Continue\r\n\r\n', 'close'], { error: 'the reply has no HTTP status' }],
  [['220 mail ready\r\n'], { error: 'the reply has no HTTP status' }],
  [['echo: {"note":"HTTP/1.1 200 OK"}\r\n\r\n'], { error: 'the reply has no HTTP status' }],
])('judges %j as %j', async (packets, failure) => {
  expect((await (await rawServer(packets)).call()).failure).toMatchObject(failure);
});

it('does not mistake the late end of one reply for the start of the next', async () => {
  const server = await rawServer([sized()]);
  await server.call();
  server.packets = ['"}', sized('', '', 'HTTP/1.1 503 Busy')];
  expect([(await server.call()).httpStatus, server.requests]).toEqual([503, 2]);
  await server.call();
  expect(server.connections).toBe(2);
});
