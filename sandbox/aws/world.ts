import type { Clock } from '../../shared/clock.ts';
import type { Faults } from './faults.ts';
import type { Store } from './store.ts';

/** What every local service is given. */
export interface World {
  clock: Clock;
  faults: Faults;
  store: Store;
  /** For failures that no caller is waiting to hear of. */
  onError(error: Error): void;
}
