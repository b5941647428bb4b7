import { connect, Socket } from 'node:net';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { Sender } from '../../shared/http/sender.ts';
import { MESSAGE } from '../support/messages.ts';
import { startReceiver } from '../support/receiver.ts';

let receiver;
let sender;
beforeEach(async () => {
  receiver = await startReceiver();
  sender = new Sender('loopback', systemClock);
});
afterEach(() => {
  sender.close();
  receiver.close();
});

/** Resets any connection that is used a second time, as a server does that has forgotten it. */
function forgetfulInbox() {
  const used = new WeakSet();
  return receiver.inbox((_, response) => {
    if (!used.has(response.socket)) return used.add(response.socket) && 200;
    response.socket.resetAndDestroy();
    return 'handled';
  });
}

const call = ({ url }, atMostOnce = false) =>
  sender.call({ url, secret: 'whsec_c2VjcmV0', oldSecrets: [] }, MESSAGE, { timeoutMs: 5000, atMostOnce });

it('sends again at once when the server has dropped a reused connection, and counts no failure', async () => {
  const inbox = forgetfulInbox();
  await call(inbox);
  expect((await call(inbox)).failure).toBeUndefined();
});

it('gives an at-most-once call a connection of its own, so that it never needs sending again', async () => {
  const inbox = forgetfulInbox();
  await call(inbox);
  expect((await call(inbox, true)).failure).toBeUndefined();
  expect(inbox.requests).toHaveLength(2);
});

it('sends a request once to a server that drops a new connection', async () => {
  const inbox = receiver.inbox((_, response) => response.socket.destroy() && 'handled');
  expect((await call(inbox)).failure.error).toBe('connection closed without a reply');
  expect(inbox.requests).toHaveLength(1);
});

it('says what it accepts and how long it waits', async () => {
  const inbox = receiver.inbox();
  await call(inbox);
  expect(inbox.requests[0].headers).toMatchObject({ accept: '*/*', 'bmq-timeout-ms': '5000' });
});

// The receiver listens on 127.0.0.1 alone, so the other loopback addresses refuse.
it.each([
  ['the first takes a second and the second refuses', { '127.0.0.1': 1000, '127.0.0.2': 0 }],
  ['the first takes a second and the second hangs', { '127.0.0.1': 1000, '127.0.0.2': 'hang' }],
  ['the first hangs', { '127.0.0.2': 'hang', '127.0.0.1': 0 }],
  ['only the fifth listens', { '127.0.0.2': 0, '127.0.0.3': 0, '127.0.0.4': 0, '127.0.0.5': 0, '127.0.0.1': 0 }],
  ['all its IPv6 addresses hang', { '::1': 'hang', '0::1': 'hang', '0:0::1': 'hang', '127.0.0.1': 0 }],
])('reaches a host with several addresses when %s', async (_, delays) => {
  const sockets = [];
  const addresses = Object.keys(delays).map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
  sender = new Sender('loopback', systemClock, {
    lookup: (_host, _options, callback) => callback(null, addresses),
    connect(options) {
      const delayMs = delays[options.host];
      const socket = delayMs === 0 ? connect(options) : new Socket();
      if (delayMs > 0) setTimeout(() => socket.destroyed || socket.connect(options), delayMs);
      sockets.push(socket);
      return socket;
    },
  });
  const inbox = receiver.inbox();
  expect(await call({ url: inbox.url.replace('127.0.0.1', 'shop.example') })).toMatchObject({ httpStatus: 200 });
  expect([inbox.requests.length, sockets.filter(({ destroyed }) => !destroyed).length]).toEqual([1, 1]);
});
