/** Stored with every key. */
export const KEY_FORMAT = 1;

export type Claim =
  | { readonly status: 'claimed' }
  | { readonly status: 'done' }
  | { readonly status: 'busy'; readonly retryAfterMs: number };

/** Each call is atomic, and treats an expired key as absent. */
export interface IdempotencyStore {
  /** Takes a free key for `leaseMs`. Its owner may claim it again, which renews the lease. */
  claim(key: string, owner: string, leaseMs: number): Promise<Claim>;
  /** Marks the key done for `ttlMs`, under the same condition as a claim: `claimed` means that this call did it. */
  complete(key: string, owner: string, ttlMs: number): Promise<Claim>;
  /** Frees the key, unless it is done or another owner has it. */
  release(key: string, owner: string): Promise<void>;
}

export interface TransactionalStore<Tx> {
  /** Runs `work` unless the key is done or busy. `claimed` means that the key and the work's writes have committed. */
  transactOnce(key: string, ttlMs: number, work: (tx: Tx) => Promise<void>): Promise<Claim>;
}

export interface KeyWrite {
  readonly key: string;
  readonly owner: string;
  readonly done: boolean;
  readonly lifeMs: number;
}

/** Claiming and completing are one conditional write, so a store implements only that and the release. */
export function storeFrom(
  write: (entry: KeyWrite) => Promise<Claim>,
  release: IdempotencyStore['release'],
): IdempotencyStore {
  return {
    claim: (key, owner, lifeMs) => write({ key, owner, done: false, lifeMs }),
    complete: (key, owner, lifeMs) => write({ key, owner, done: true, lifeMs }),
    release,
  };
}

/** The answer when a live key refused the write. */
export function refusal(done: boolean, remainingMs: number): Claim {
  return done ? { status: 'done' } : { status: 'busy', retryAfterMs: Math.max(0, remainingMs) };
}
