import { randomUUID } from 'node:crypto';
import { messageOf, PermanentError } from './errors.ts';
import type { Claim, IdempotencyStore, TransactionalStore } from './idempotency-store.ts';
import { requireIntegers, withDeadline } from './limits.ts';

/** Decides whether a handler runs. `claimed` means that it ran; `report` takes errors that change no outcome. */
export type Mode<Tx = undefined> = (
  key: string,
  work: (tx: Tx) => Promise<void>,
  report: (error: unknown) => void,
) => Promise<Claim>;

export interface KeyOptions {
  /** How long a finished message is remembered. @default 30 days */
  readonly ttlMs?: number;
}

export interface CheckerOptions extends KeyOptions {
  /** How long a crashed process keeps others from its message. A live one renews it. @default 30_000 */
  readonly leaseMs?: number;
  /** How long to wait for the store; some drivers queue commands for ever while it is down. @default 2_000 */
  readonly storeTimeoutMs?: number;
}

const DAY_MS = 86_400_000;

/** A handler that hangs must lose its claim in the end. */
const MAX_RENEWAL_MS = 15 * 60_000;

function ttlOf({ ttlMs = 30 * DAY_MS }: KeyOptions): number {
  requireIntegers({ ttlMs }, 1, 3_650 * DAY_MS);
  return ttlMs;
}

function checker(store: IdempotencyStore, options: CheckerOptions) {
  const { leaseMs = 30_000, storeTimeoutMs = 2_000 } = options;
  requireIntegers({ leaseMs, storeTimeoutMs }, 1);
  const ttlMs = ttlOf(options);
  const bounded = <T>(call: Promise<T>) => withDeadline(call, storeTimeoutMs, 'The idempotency store');
  return (key: string, owner = randomUUID()) => ({
    renewEveryMs: leaseMs / 3,
    claim: () => bounded(store.claim(key, owner, leaseMs)),
    complete: () => bounded(store.complete(key, owner, ttlMs)),
    release: () => bounded(store.release(key, owner)),
  });
}

async function whileRenewing(renew: () => Promise<unknown>, everyMs: number, work: () => Promise<void>) {
  let renewalsLeft = MAX_RENEWAL_MS / everyMs;
  let renewing: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    if (--renewalsLeft < 0) clearInterval(timer);
    renewing ??= renew().finally(() => {
      renewing = undefined;
    });
  }, everyMs).unref();
  try {
    await work();
  } finally {
    clearInterval(timer);
    // A renewal that landed after the release would take the key again.
    await renewing;
  }
}

/** Runs the handler for every copy that arrives. */
export function atLeastOnce(): Mode {
  return async (_key, work) => {
    await work(undefined);
    return { status: 'claimed' };
  };
}

/** Records the message first and never runs the handler for it again, whether it fails or crashes. */
export function atMostOnce(store: IdempotencyStore, options: CheckerOptions = {}): Mode {
  const leaseOn = checker(store, options);
  return async (key, work) => {
    const lease = leaseOn(key);
    // Claiming first means that a call which a slow store carries out late leaves a lease, not a finished key.
    const claim = await lease.claim();
    const mark = claim.status === 'claimed' ? await lease.complete() : claim;
    if (mark.status !== 'claimed') return mark;
    await work(undefined).catch((cause: unknown) => {
      throw cause instanceof PermanentError
        ? cause
        : new PermanentError('The handler failed, and runs at most once', { cause });
    });
    return mark;
  };
}

/** Runs the handler under a claim until it has succeeded once. Only a crash before that is recorded repeats it. */
export function idempotent(store: IdempotencyStore, options: CheckerOptions = {}): Mode {
  const leaseOn = checker(store, options);
  return async (key, work, report) => {
    const lease = leaseOn(key);
    const claim = await lease.claim();
    if (claim.status !== 'claimed') return claim;
    try {
      await whileRenewing(
        () => lease.claim().catch(report),
        lease.renewEveryMs,
        () => work(undefined),
      );
    } catch (error) {
      await lease.release().catch(report);
      throw error;
    }
    // The effect has happened. Failing the message now would only make it happen again.
    try {
      const { status } = await lease.complete();
      if (status !== 'claimed') report(new Error('The lease ran out while the handler ran, so it may have run twice'));
    } catch (cause) {
      report(new Error(`The message was handled but could not be recorded: ${messageOf(cause)}`, { cause }));
    }
    return claim;
  };
}

/** Gives the handler a transaction, which commits its writes together with the message's key. */
export function exactlyOnce<Tx>(store: TransactionalStore<Tx>, options: KeyOptions = {}): Mode<Tx> {
  if (typeof store.transactOnce !== 'function') {
    throw new TypeError('exactlyOnce needs a PostgreSQL or DynamoDB store; with any other, use idempotent');
  }
  const ttlMs = ttlOf(options);
  return (key, work) => store.transactOnce(key, ttlMs, work);
}
