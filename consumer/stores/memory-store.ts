import { type IdempotencyStore, refusal, storeFrom } from '../core/idempotency-store.ts';

const FIRST_SWEEP_SIZE = 1_024;

/** Keys in this process only, gone when it ends. For tests. */
export function memoryStore({ now = Date.now }: { readonly now?: () => number } = {}): IdempotencyStore {
  const keys = new Map<string, { owner: string; done: boolean; expiresAtMs: number }>();
  let sweepAtSize = FIRST_SWEEP_SIZE;

  function sweep(nowMs: number): void {
    for (const [key, { expiresAtMs }] of keys) if (expiresAtMs <= nowMs) keys.delete(key);
    sweepAtSize = Math.max(FIRST_SWEEP_SIZE, keys.size * 2);
  }

  return storeFrom(
    async ({ key, owner, done, lifeMs }) => {
      const nowMs = now();
      const held = keys.get(key);
      if (held && held.expiresAtMs > nowMs && (held.done || held.owner !== owner)) {
        return refusal(held.done, held.expiresAtMs - nowMs);
      }
      keys.set(key, { owner, done, expiresAtMs: nowMs + lifeMs });
      if (keys.size >= sweepAtSize) sweep(nowMs);
      return { status: 'claimed' };
    },
    async (key, owner) => {
      const held = keys.get(key);
      if (held?.owner === owner && !held.done) keys.delete(key);
    },
  );
}
