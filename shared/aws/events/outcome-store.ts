import type { Retention } from '../../domain/config/retention.ts';
import { packText, unpackPayload, unpackText } from '../../domain/delivery/payload.ts';
import { digest } from '../../domain/digest.ts';
import type { BusEvent } from '../../domain/events/bus-event.ts';
import { compactData, isSameData } from '../../domain/events/event-data.ts';
import { type FailedEvent, ID_REUSED } from '../../domain/events/failed-event.ts';
import type { Outcome, Undelivered } from '../../domain/events/outcome.ts';
import { eventBody, readInbound } from '../../domain/queues/lane-message.ts';
import { loadBlob, partKeys, storeOwnBlob } from '../blobs.ts';
import { DeliveryStore, type StoredDelivery } from '../deliveries/delivery-store.ts';
import { documentOf } from '../documents.ts';
import { MerchantStore } from '../merchant-store.ts';
import type { Runtime } from '../runtime.ts';
import { type Item, type Key, Table } from '../table.ts';
import { FailedEventStore, type StoredFailedEvent } from './failed-event-store.ts';
import { type OutcomeRecord, outcomeItem, removeOutcome } from './outcome-item.ts';
import { referenceItems } from './reference-index.ts';

/** The message that an outcome is about. One that cannot be read has no `event`, and one that bmq rebuilt no `body`. */
export type Source =
  { readonly event: BusEvent; readonly body?: string } | { readonly event?: undefined; readonly body: string };

export interface StoredOutcome {
  readonly key: Key;
  readonly record: OutcomeRecord;
  /** Absent where a failed event holds it. */
  readonly event?: BusEvent | undefined;
}

/** Records the outcomes that have no deliveries. Doing so twice for one event changes nothing. */
export class OutcomeStore {
  readonly #table: Table;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  /** Answers with the outcome that it recorded, or with undefined for a duplicate. */
  async record(result: Undelivered, source: Source, retention: Retention): Promise<Outcome | undefined> {
    const { outcome } = result;
    if (!source.event || outcome === 'rejected' || outcome === 'dead-letter') {
      return (await this.fail(result, source, retention)) ? outcome : undefined;
    }

    const { event } = source;
    const record = await this.#filed(result, event.id);
    const earlier = outcome === 'no-subscriber' ? await this.#routed(record) : undefined;
    if (earlier === undefined) {
      // Several events may share an id while a filter picks one of them, so each filtered one has an item of its own.
      const identity = [event.topic, record.messageType ?? '', outcome === 'filtered' ? compactData(event) : ''];
      const item = outcomeItem(record, `out_${digest(identity, 24)}`, this.runtime.clock.now() + retention.unsentMs);
      const blob = await storeOwnBlob(this.#table, item, packText(eventBody(event)), item.ttl as number);
      if (await this.#table.create({ ...item, ...blob })) {
        await this.#table.putMany(referenceItems(item, record.references));
        return outcome;
      }
      const first = await this.#afterDuplicate({ ...item, ...blob });
      if (!first || isSameData(first.data, event.data)) return undefined;
    } else if (earlier.state.erasedAt !== undefined || isSameData(unpackPayload(earlier.payload).source, event.data)) {
      return undefined;
    }
    return this.record({ ...result, outcome: 'rejected', reason: ID_REUSED }, source, retention);
  }

  /** Keeps the message as a failed event, or with `again` as that one. False if it had failed before. */
  async fail(
    result: Undelivered,
    { event, body }: Source,
    retention: Retention,
    again?: StoredFailedEvent,
  ): Promise<boolean> {
    const { outcome, reason, messageType, topic, merchantId, eventId, references, publishedAt } = result;
    const kind = outcome === 'dead-letter' ? 'dead-letter' : 'rejection';
    const content = event ? [topic ?? '', result.merchantUid ?? '', eventId ?? '', compactData(event)] : [body];
    const hash = digest([messageType ?? '', merchantId ?? '', ...content], 32);
    const id = again?.failed.id ?? `${kind === 'rejection' ? 'rej' : 'dl'}_${hash}`;
    const times = { at: this.runtime.clock.now(), queuedAt: event?.queuedAt ?? publishedAt };
    const failed: FailedEvent = { id, kind, reason, ...times, messageType, topic, merchantId, eventId, references };
    const text = body ?? eventBody(event as BusEvent);
    const store = new FailedEventStore(this.runtime);
    const isNew = await store.put(failed, text, {
      retention,
      outcome: await this.#filed(result, id),
      formerPartition: again?.eventPartition,
    });
    const fields = { failedEventId: id, messageType, merchantId, eventId };
    if (kind === 'rejection') this.runtime.log.warn('rejected', fields);
    else this.runtime.log.error('dead letter', { ...fields, reason });
    return isNew;
  }

  async get(key: Key): Promise<StoredOutcome | undefined> {
    const item = await this.#table.get(key);
    return item && { key: { pk: key.pk, sk: key.sk }, record: documentOf(item), event: await this.eventIn(item) };
  }

  /** Undefined where a failed event holds it. */
  async eventIn(item: Item): Promise<BusEvent | undefined> {
    const inbound = item.blob ? readInbound(unpackText(await loadBlob(this.#table, item)), 0) : undefined;
    return inbound?.kind === 'event' ? inbound.event : undefined;
  }

  /** For an unsent event that a replay has left unsent, for another reason. It keeps its time to live. */
  async revise({ key, record }: StoredOutcome, { outcome, reason }: Undelivered): Promise<void> {
    const { doc, status, openPk } = outcomeItem({ ...record, outcome, reason }, key.sk, 0);
    await this.#table.update(key, { set: { doc, status, openPk }, when: { expression: 'attribute_exists(#pk)' } });
  }

  async remove(key: Key): Promise<void> {
    await removeOutcome(this.#table, key);
  }

  /** The partition of the event that this is an outcome of, whether or not it has been recorded. */
  async partitionOf(result: Undelivered & { readonly eventId: string }): Promise<string> {
    return outcomeItem(await this.#filed(result, result.eventId), '', 0).pk;
  }

  /** The event that was stored first. Its writer may have died before it wrote the references. */
  async #afterDuplicate(lost: Item): Promise<BusEvent | undefined> {
    const [first] = await Promise.all([this.#table.get(lost), this.#table.deleteMany(partKeys(lost))]);
    if (!first) return undefined;
    await this.#table.putMany(referenceItems(first, documentOf<OutcomeRecord>(first).references));
    return this.eventIn(first);
  }

  async #filed(result: Undelivered, fallbackId: string): Promise<OutcomeRecord> {
    const { merchantId, eventId = fallbackId } = result;
    const merchantUid =
      result.merchantUid ??
      (merchantId === undefined ? '' : await new MerchantStore(this.runtime).absentUid(merchantId));
    return { ...result, merchantUid, eventId };
  }

  /** A delivery of this event id under this type, if it has been routed. */
  async #routed({ merchantUid, eventId, topic, messageType }: OutcomeRecord): Promise<StoredDelivery | undefined> {
    const deliveries = await new DeliveryStore(this.runtime).ofEvent({ merchantUid, eventId });
    return deliveries.find(({ delivery }) => delivery.topic === topic && delivery.messageType === messageType);
  }
}
