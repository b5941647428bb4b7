import { DeadlineExceeded } from './errors.ts';

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Checks options when they are given, so that a bad one fails at start-up and not on the first message. */
export function requireIntegers(options: Readonly<Record<string, number>>, min: number, max = MAX_TIMER_MS): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Number.isInteger(value) || value < min || value > max) {
      throw new RangeError(`${name} must be a whole number from ${min} to ${max}, not ${value}`);
    }
  }
}

/** Stops waiting for `work`, which itself goes on. */
export async function withDeadline<T>(work: T | Promise<T>, deadlineMs: number, what: string): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new DeadlineExceeded(`${what} took longer than ${deadlineMs} ms`)), deadlineMs);
  });
  try {
    return await Promise.race([work, deadline]);
  } finally {
    clearTimeout(timer);
  }
}
