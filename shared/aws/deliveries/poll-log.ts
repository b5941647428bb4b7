import type { Config, SubscriptionKey } from '../../domain/config/config.ts';
import { idOf } from '../../domain/config/identity.ts';
import { observeCalls } from '../../domain/health/call-samples.ts';
import { controlMessagesFor } from '../../domain/health/changes.ts';
import { type Health, withoutEndpoints } from '../../domain/health/health.ts';
import { DAY_MS, SECOND_MS } from '../../domain/time.ts';
import { HealthStore } from '../health-store.ts';
import { Queues } from '../queues.ts';
import type { Runtime } from '../runtime.ts';
import { type Key, Table } from '../table.ts';
import { ttlAt } from '../table-schema.ts';

type Poller = Pick<SubscriptionKey, 'merchantUid' | 'endpointUid'>;

/** Polls come far more often than their time needs noting. */
const NOTE_EVERY_MS = 20 * SECOND_MS;
/** Longer than any `alertAfterMinutes`. */
const KEPT_MS = 8 * DAY_MS;

/** When each endpoint last polled. A missed poll goes into its merchant's health as a failed call does, and alerts follow from that. */
export class PollLog {
  readonly #table: Table;

  /** `config` must have each merchant's health. */
  constructor(
    private readonly runtime: Runtime,
    private readonly config: Config,
  ) {
    this.#table = new Table(runtime);
  }

  async lastPollAt(poller: Poller): Promise<number> {
    return Number((await this.#table.get(keyOf(poller)))?.at ?? 0);
  }

  async notePoll(poller: Poller): Promise<void> {
    const at = this.runtime.clock.now();
    if (at - (await this.lastPollAt(poller)) >= NOTE_EVERY_MS)
      await this.#table.put({ ...keyOf(poller), at, ttl: ttlAt(at + KEPT_MS) });
    const recovered = (health: Health): Health => withoutEndpoints(health, (uid) => uid === poller.endpointUid);
    const known = this.config.health(idOf(poller.merchantUid));
    if (recovered(known) !== known) await this.#change(poller, recovered);
  }

  noteMissed(of: SubscriptionKey, error: string): Promise<void> {
    const result = { httpStatus: null, latencyMs: 0, failure: { kind: 'content', error } } as const;
    const samples = [{ delivery: { ...of, id: '' }, result }];
    return this.#change(of, (health) => observeCalls(health, samples, 'regular', this.runtime.clock.now()));
  }

  async #change({ merchantUid }: Poller, edit: (health: Health) => Health): Promise<void> {
    const merchantId = idOf(merchantUid);
    const { before, after } = await new HealthStore(this.runtime).update(merchantId, edit);
    const threshold = this.config.catalog.settings.alerts.consecutiveFailures;
    await new Queues(this.runtime).control(controlMessagesFor(merchantId, before, after, threshold));
  }
}

function keyOf({ merchantUid, endpointUid }: Poller): Key {
  return { pk: `polled#${merchantUid}#${endpointUid}`, sk: '-' };
}
