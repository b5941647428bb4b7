import { setTimeout as delay } from 'node:timers/promises';

/** Time, passed in so that tests can cross hours of waiting in a moment. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** A short real pause, such as a back-off between two calls. Long waits belong in a queue. */
  sleep(ms: number): Promise<void>;
}

export const systemClock: Clock = { now: Date.now, sleep: (ms) => delay(ms) };
