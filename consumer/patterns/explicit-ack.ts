import type { Handler } from '../core/dispatch.ts';
import { DeadlineExceeded } from '../core/errors.ts';
import { requireIntegers } from '../core/limits.ts';
import type { Message } from '../core/message.ts';

/** The first call settles the message and returns true. Later ones, and any after the deadline, return false. */
export interface Ack {
  done(): boolean;
  /** As if the handler had thrown `error`: it may be a `NeedRetry` or a `PermanentError`. */
  fail(error: unknown): boolean;
  /** Aborts when the message fails. It will come again, so work on this copy should stop. */
  readonly signal: AbortSignal;
}

export interface AckOptions {
  /** @default 15_000, the longest that bmq waits for a reply */
  readonly deadlineMs?: number;
}

/** A handler for work that is handed elsewhere: returning settles nothing, the `ack` does. */
export function explicitAck<Data, Tx = undefined>(
  start: (message: Message<Data>, ack: Ack, tx: Tx) => unknown,
  { deadlineMs = 15_000 }: AckOptions = {},
): Handler<Data, Tx> {
  requireIntegers({ deadlineMs }, 1);
  return (message, tx) =>
    new Promise<void>((resolve, reject) => {
      const failure = new AbortController();
      let settled = false;

      function settle(finish: () => void): boolean {
        if (settled) return false;
        settled = true;
        clearTimeout(timer);
        finish();
        return true;
      }

      const fail = (error: unknown) =>
        settle(() => {
          failure.abort(error);
          reject(error);
        });
      const timer = setTimeout(() => fail(new DeadlineExceeded(`No ack within ${deadlineMs} ms`)), deadlineMs);
      (async () => start(message, { done: () => settle(resolve), fail, signal: failure.signal }, tx))().catch(fail);
    });
}
