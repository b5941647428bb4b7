import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time.ts';

export const FINEST_MS = 10 * SECOND_MS;
/** The lengths of the blocks that counters are kept in. Each is a whole number of the one before. */
export const TIERS_MS = [FINEST_MS, MINUTE_MS, 10 * MINUTE_MS, HOUR_MS, 6 * HOUR_MS, DAY_MS] as const;

export const MAX_WINDOW_MINUTES = 7 * 24 * 60;

export interface Period {
  readonly from: number;
  readonly spanMs: number;
}

export function floorTo(time: number, spanMs: number): number {
  return Math.floor(time / spanMs) * spanMs;
}

/** The fewest blocks, none longer than `maxSpanMs`, that make up a time whose ends are multiples of FINEST_MS. */
export function cover(from: number, to: number, maxSpanMs = Infinity): Period[] {
  const periods: Period[] = [];
  for (let at = from; at < to; ) {
    const spanMs = TIERS_MS.findLast((tier) => tier <= maxSpanMs && at % tier === 0 && at + tier <= to) ?? FINEST_MS;
    periods.push({ from: at, spanMs });
    at += spanMs;
  }
  return periods;
}

/** A window starts up to a 24th of its length early, or ten seconds, which spares it many small blocks. */
export function windowStart(now: number, windowMs: number): number {
  return floorTo(now - windowMs, TIERS_MS.findLast((tier) => tier <= windowMs / 24) ?? FINEST_MS);
}

const MAX_STEPS = 180;

export function chartStepMs(windowMs: number): number {
  return TIERS_MS.find((tier) => windowMs / tier <= MAX_STEPS) ?? DAY_MS;
}
