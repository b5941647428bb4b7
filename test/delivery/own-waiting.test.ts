import { afterEach, beforeEach, expect, it } from 'vitest';
import { systemClock } from '../../shared/clock.ts';
import { Sender } from '../../shared/http/sender.ts';
import { MESSAGE } from '../support/messages.ts';
import { startReceiver } from '../support/receiver.ts';

const LIMIT_MS = 600;
const STALL_MS = 1200;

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

/** Blocks the thread, as a hundred TLS handshakes on a part of a core do. */
const stall = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

async function call({ url }, timeoutMs = LIMIT_MS) {
  let wasSlow = false;
  const whenSlow = {
    afterMs: LIMIT_MS,
    notify() {
      wasSlow = true;
    },
  };
  const endpoint = { url, secret: 'whsec_c2VjcmV0', oldSecrets: [] };
  const { failure, latencyMs } = await sender.call(endpoint, MESSAGE, { timeoutMs, whenSlow });
  return { error: failure?.error, wasSlow, isOverLimit: latencyMs >= LIMIT_MS };
}

const QUICK = { error: undefined, wasSlow: false, isOverLimit: false };

it('does not blame a merchant for a stall before the request went out', async () => {
  const result = call(receiver.inbox());
  stall(STALL_MS);
  expect(await result).toEqual(QUICK);
});

it('does not blame it for a stall in which its reply lay unread', async () => {
  const inbox = receiver.inbox((_, response) => {
    response.end(() => stall(STALL_MS));
    return 'handled';
  });
  expect(await call(inbox)).toEqual(QUICK);
});

it('still finds a merchant slow that had not answered when the stall ended', async () => {
  const inbox = receiver.inbox(() => stall(STALL_MS) && { afterMs: 200 });
  expect(await call(inbox, 10_000)).toEqual({ error: undefined, wasSlow: true, isOverLimit: true });
});

it('still times out a merchant that hangs', async () => {
  const result = call(
    receiver.inbox(() => 'hang'),
    2 * LIMIT_MS,
  );
  stall(STALL_MS);
  expect(await result).toEqual({ error: `timeout after ${2 * LIMIT_MS} ms`, wasSlow: true, isOverLimit: true });
});
