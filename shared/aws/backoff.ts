import type { Runtime } from './runtime.ts';

/** A pause before the next try that doubles up to half a second, at random so that rivals fall out of step. */
export function backOff({ clock, random }: Pick<Runtime, 'clock' | 'random'>, failedTries: number): Promise<void> {
  return clock.sleep(Math.ceil(random() * Math.min(10 * 2 ** failedTries, 500)));
}
