import type { Retention } from '../../domain/config/retention.ts';
import { digest } from '../../domain/digest.ts';
import type { Schedule } from '../../domain/events/timing.ts';
import type { Runtime } from '../runtime.ts';
import { type Key, Table } from '../table.ts';
import { ttlAt } from '../table-schema.ts';

/** `started` once a call for it has begun. */
type Status = 'waiting' | 'started' | 'cancelled';

export interface ScheduledEvent extends Schedule {
  readonly topic: string;
  readonly status: Status;
}

const IS_ABSENT = 'attribute_not_exists(#pk) OR #ttl <= :nowSeconds';

/** The same for every copy of one event. Its first part is shared by all topics under which the merchant has the id. */
export function scheduleId(merchantUid: string, eventId: string, topic: string): string {
  return `${digest([merchantUid, eventId], 24)}-${digest([topic], 12)}`;
}

/**
 * One item for each delayed event, which exists before the event is on the bus. A cancel and the event's first call each
 * change it on condition that the other has not, so exactly one of them happens.
 */
export class ScheduleStore {
  readonly #table: Table;

  constructor(
    private readonly runtime: Runtime,
    private readonly retention: Retention,
  ) {
    this.#table = new Table(runtime);
  }

  /** An event that is published again stays cancelled or started. */
  async add({ id, deliverAt }: Schedule, topic: string): Promise<void> {
    const ttl = this.#ttlAfter(deliverAt);
    await this.#table.put(
      { ...keyOf(id), id, topic, deliverAt, status: 'waiting', ttl },
      { expression: `${IS_ABSENT} OR (#status = :waiting AND #ttl < :ttl)`, values: { ...this.#values(), ttl } },
    );
  }

  async ofEventId(merchantUid: string, eventId: string): Promise<ScheduledEvent[]> {
    const items = await this.#table.all({ partition: keyOf(scheduleId(merchantUid, eventId, '')).pk });
    return items as unknown as ScheduledEvent[];
  }

  async isCancelled({ id }: Schedule): Promise<boolean> {
    return (await this.#table.get(keyOf(id)))?.status === 'cancelled';
  }

  /** False if it has been cancelled. From then on the event's deliveries keep its id from being used again. */
  start({ id, deliverAt }: Schedule, topic: string): Promise<boolean> {
    const ttl = ttlAt(this.runtime.clock.now() + this.retention.shortestMs);
    return this.#table.put(
      { ...keyOf(id), id, topic, deliverAt, status: 'started', ttl },
      { expression: `${IS_ABSENT} OR #status <> :cancelled`, values: this.#values() },
    );
  }

  /** False if a call has begun. */
  cancel({ id, topic, deliverAt }: ScheduledEvent): Promise<boolean> {
    const ttl = this.#ttlAfter(Math.max(deliverAt, this.runtime.clock.now()));
    return this.#table.put(
      { ...keyOf(id), id, topic, deliverAt, status: 'cancelled', ttl },
      { expression: '#status IN (:waiting, :cancelled)', values: this.#values() },
    );
  }

  /** Outlasts whatever is stored of the event, and could be replayed. */
  #ttlAfter(time: number): number {
    return ttlAt(time + Math.max(this.retention.deadMs, this.retention.unsentMs));
  }

  #values(): Record<string, unknown> {
    return { waiting: 'waiting', cancelled: 'cancelled', nowSeconds: this.runtime.clock.now() / 1000 };
  }
}

function keyOf(id: string): Key {
  const [ofEventId, ofTopic = ''] = id.split('-');
  return { pk: `schedule#${ofEventId}`, sk: ofTopic };
}
