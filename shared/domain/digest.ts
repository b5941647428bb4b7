import { createHash } from 'node:crypto';

/** Hex characters that depend on each part exactly: `['a.b', 'c']` and `['a', 'b.c']` differ. */
export function digest(parts: readonly (string | number)[], length: number): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, length);
}

/** Spreads text evenly over `0` to `count - 1`. */
export function bucketOf(text: string, count: number): number {
  return Number.parseInt(digest([text], 8), 16) % count;
}
