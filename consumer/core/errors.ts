export interface NeedRetryOptions extends ErrorOptions {
  /** When the sender should deliver the message again. @default the sender's own retry schedule */
  readonly at?: Date;
  /** The same, as a wait from the last local try. */
  readonly afterMs?: number;
}

/** This message cannot be handled yet: try a few times here, then have it delivered again. The sender sees `reason`. */
export class NeedRetry extends Error {
  override readonly name: string = 'NeedRetry';
  readonly #options: NeedRetryOptions;

  constructor(reason = 'The handler asked for a retry', options: NeedRetryOptions = {}) {
    super(reason, options);
    const when = options.at ?? options.afterMs ?? 0;
    if (!Number.isFinite(Number(when))) throw new RangeError(`NeedRetry needs a valid time, not ${when}`);
    this.#options = options;
  }

  waitMs(nowMs: number): number | undefined {
    const { at, afterMs } = this.#options;
    return at ? at.getTime() - nowMs : afterMs;
  }
}

/** An earlier update has not arrived yet. */
export class OrderingGap extends NeedRetry {
  override readonly name = 'OrderingGap';
}

/** No retry can help. The message is set aside where it can be replayed. The sender sees the error's message. */
export class PermanentError extends Error {
  override readonly name = 'PermanentError';
}

export class DeadlineExceeded extends Error {
  override readonly name = 'DeadlineExceeded';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
