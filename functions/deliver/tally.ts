import type { SubscriptionKey } from '../../shared/domain/config/config.ts';
import type { EventSubject, Outcome } from '../../shared/domain/events/outcome.ts';
import { counterFor } from '../../shared/domain/stats/rollout-counts.ts';
import { latencyBucket, type Samples, type Series } from '../../shared/domain/stats/samples.ts';
import type { CallResult } from '../../shared/domain/webhook/call-result.ts';

/** Adds up one batch's attempts and outcomes, so that they are written as one row. */
export class Tally {
  readonly #series = new Map<string, Series>();
  readonly #rejections = new Map<string, Samples['rejections'][number]>();
  readonly #outcomes: NonNullable<Samples['outcomes']> = {};
  #rollouts: Samples['rollouts'];

  countAttempt(of: SubscriptionKey, { latencyMs, failure }: CallResult, slow: boolean, now: number): void {
    const { merchantUid, messageType, endpointUid } = of;
    const key = `${merchantUid}#${messageType}#${endpointUid}`;
    const empty = { merchantUid, messageType, endpointUid, attempts: 0, failures: 0, slow: 0, histogram: {} };
    const series: Series = this.#series.get(key) ?? empty;
    this.#series.set(key, series);
    const bucket = latencyBucket(latencyMs);
    series.attempts++;
    series.histogram[bucket] = (series.histogram[bucket] ?? 0) + 1;
    if (slow) series.slow++;
    if (failure) {
      series.failures++;
      series.lastError = { at: now, error: failure.error };
    }
  }

  countOutcome(outcome: Outcome, of: Pick<EventSubject, 'merchantUid' | 'messageType'>): void {
    const { merchantUid = '', messageType = '' } = of;
    const key = `${merchantUid}#${messageType}`;
    this.#outcomes[outcome] = { ...this.#outcomes[outcome], [key]: (this.#outcomes[outcome]?.[key] ?? 0) + 1 };
    if (outcome !== 'rejected') return;
    const count = (this.#rejections.get(messageType)?.count ?? 0) + 1;
    this.#rejections.set(messageType, { messageType, count });
  }

  /** Does nothing unless the type has a rollout. */
  countForRollout(...what: Parameters<typeof counterFor>): void {
    const key = counterFor(...what);
    if (key !== undefined) this.#rollouts = { ...this.#rollouts, [key]: (this.#rollouts?.[key] ?? 0) + 1 };
  }

  /** Undefined if there is nothing to write. */
  samples(): Samples | undefined {
    if (this.#series.size + Object.keys(this.#outcomes).length === 0) return undefined;
    return {
      series: [...this.#series.values()],
      rejections: [...this.#rejections.values()],
      outcomes: this.#outcomes,
      rollouts: this.#rollouts,
    };
  }
}
