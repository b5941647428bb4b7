import { DAY_MS, SECOND_MS } from './time.ts';

/** Each wait is lengthened by up to this share, so that messages that failed together do not return together. */
export const JITTER = 0.2;
export const MAX_RETRY_AFTER_MS = DAY_MS;

/** How long to wait after the `failures`-th failure, or undefined when the schedule has run out. */
export function retryDelayMs(
  scheduleSeconds: readonly number[],
  failures: number,
  retryAfterMs: number | undefined,
  random: () => number,
): number | undefined {
  const seconds = scheduleSeconds[failures - 1];
  if (seconds === undefined) return undefined;
  // In whole seconds, as SQS delays.
  return retryAfterMs ?? Math.max(Math.round(seconds * (1 + JITTER * random())), Math.ceil(seconds), 1) * SECOND_MS;
}

/** How long the retries that are left after the next attempt would take. */
export function horizonMs(scheduleSeconds: readonly number[], failures: number): number {
  return scheduleSeconds.slice(failures).reduce((sum, seconds) => sum + seconds, 0) * SECOND_MS;
}

/** A `Retry-After` header, in seconds or as an HTTP date, as a wait of between a second and a day. */
export function parseRetryAfterMs(header: string | undefined, now: number): number | undefined {
  const text = header?.trim() ?? '';
  // Date.parse reads almost anything as a date, "-5" too; every HTTP date holds a time of day.
  const asDate = /\d\d:\d\d:\d\d/.test(text) ? Date.parse(text) - now : Number.NaN;
  const waitMs = /^\d+(\.\d+)?$/.test(text) ? Number(text) * SECOND_MS : asDate;
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(Math.ceil(waitMs), SECOND_MS), MAX_RETRY_AFTER_MS);
}
