import { DAY_MS } from '../time.ts';

export const MAX_DELAY_MS = 30 * DAY_MS;

/** Of an event that was published with `deliverAt`. */
export interface Schedule {
  /** Names the item that says whether it has been cancelled. */
  readonly id: string;
  readonly deliverAt: number;
}

/** An event's place among those of one merchant and `orderKey`. */
export interface Order {
  /** A hash of the two. */
  readonly key: string;
  /** Rises in the order in which the API accepted them, with gaps. */
  readonly sequence: number;
}

/** What the API adds to an event, to say when it may be sent. An event has one of these at most. */
export interface Timing {
  readonly schedule?: Schedule | undefined;
  readonly order?: Order | undefined;
}
