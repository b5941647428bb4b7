/** What became of an event under one message type. `dead-letter` is for an event that no worker could process. */
export const OUTCOMES = ['routed', 'filtered', 'no-subscriber', 'rejected', 'dead-letter'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** The event was sound, and nobody was to get it. */
export const UNSENT_OUTCOMES = ['filtered', 'no-subscriber'] as const;
export type UnsentOutcome = (typeof UNSENT_OUTCOMES)[number];

export type OutcomeCounts = Record<Outcome, number>;

export function noOutcomes(): OutcomeCounts {
  return { routed: 0, filtered: 0, 'no-subscriber': 0, rejected: 0, 'dead-letter': 0 };
}

export function addOutcomes(sum: OutcomeCounts, more: Partial<OutcomeCounts> | undefined): OutcomeCounts {
  for (const outcome of OUTCOMES) sum[outcome] += more?.[outcome] ?? 0;
  return sum;
}

/** One event under one type, as far as it could be read. */
export interface EventSubject {
  /** Absent if no type got as far as to look at it. */
  readonly messageType?: string | undefined;
  readonly topic?: string | undefined;
  readonly merchantId?: string | undefined;
  /** Absent if the merchant does not exist, or is a later owner of the id. */
  readonly merchantUid?: string | undefined;
  readonly eventId?: string | undefined;
  /** The values at its type's `referencePaths`. */
  readonly references?: readonly string[] | undefined;
  /** When bmq accepted it. */
  readonly publishedAt: number;
}

/** Every outcome but `routed`. An event's deliveries are all the record that `routed` needs. */
export interface Undelivered extends EventSubject {
  readonly outcome: Exclude<Outcome, 'routed'>;
  readonly reason: string;
  /** Set if a rollout's rule gave this outcome. */
  readonly rolloutId?: number | undefined;
}

export function countOutcomes(results: readonly { readonly outcome: Outcome }[]): OutcomeCounts {
  const counts = noOutcomes();
  for (const { outcome } of results) counts[outcome]++;
  return counts;
}
