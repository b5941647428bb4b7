import { setTimeout as delay } from 'node:timers/promises';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { Sender } from '../../shared/http/sender.ts';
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
  sender.call(
    { url, secret: 'whsec_c2VjcmV0', oldSecrets: [] },
    { id: 'dlv_1', messageType: 'order', eventTime: '' },
    '{}',
    { timeoutMs: 5000, atMostOnce },
  );

it('does not count a connection that died in the pool against the merchant', async () => {
  const inbox = forgetfulInbox();
  await call(inbox);
  await delay(1100);
  expect((await call(inbox)).failure).toBeUndefined();
});

it('gives an at-most-once call a connection of its own, so that it never needs sending again', async () => {
  const inbox = forgetfulInbox();
  await call(inbox);
  expect((await call(inbox, true)).failure).toBeUndefined();
  expect(inbox.requests).toHaveLength(2);
});
