import type { SQSRecord } from 'aws-lambda';
import type { ConfigReader } from '../../shared/aws/config-reader.ts';
import { DeliveryUpdater } from '../../shared/aws/deliveries/delivery-updater.ts';
import { ErasureGuard } from '../../shared/aws/erasure/erasure-guard.ts';
import { FailedEventStore } from '../../shared/aws/events/failed-event-store.ts';
import { OutcomeStore } from '../../shared/aws/events/outcome-store.ts';
import { Queues } from '../../shared/aws/queues.ts';
import { sampleRow } from '../../shared/aws/sample-rows.ts';
import { Table } from '../../shared/aws/table.ts';
import type { Config } from '../../shared/domain/config/config.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import { DEFAULT_MERCHANT_PATH } from '../../shared/domain/config/message-type.ts';
import { eventOwnerUid } from '../../shared/domain/delivery/delivery.ts';
import { digest } from '../../shared/domain/digest.ts';
import { attribute } from '../../shared/domain/events/attribution.ts';
import type { BusEvent } from '../../shared/domain/events/bus-event.ts';
import { parsedData } from '../../shared/domain/events/event-data.ts';
import type { FailedEvent } from '../../shared/domain/events/failed-event.ts';
import { subjectOf } from '../../shared/domain/events/fan-out.ts';
import type { EventSubject } from '../../shared/domain/events/outcome.ts';
import { referencesIn } from '../../shared/domain/events/search-values.ts';
import { readAnyFormat } from '../../shared/domain/queues/lane-message.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';
import type { ControlRuntime } from './runtime.ts';

/** Moves a dead letter into the table, because SQS would forget it after 14 days. */
export async function keepDeadLetter(runtime: ControlRuntime, reader: ConfigReader, record: SQSRecord): Promise<void> {
  const { body, attributes, messageAttributes } = record;
  const queuedAt = Number(attributes.SentTimestamp);
  const now = runtime.clock.now();
  const busError = messageAttributes?.ERROR_CODE?.stringValue;
  const reason = busError ? `EventBridge could not queue it (${busError})` : 'the worker failed on it again and again';
  const read = (...merchantIds: string[]): Promise<Config> =>
    reader.read({ merchantIds, asOf: now, withHealth: false, withPartners: true });
  const inbound = readAnyFormat(body, queuedAt, runtime.stack.name);
  const { catalog } = await read();
  const { retention } = catalog;
  const erasures = new ErasureGuard(runtime, reader, { catalog, asOf: now });

  if (inbound.kind === 'delivery') {
    // Its record now says that it is overdue soon, so it is tried again whether or not anyone redrives it.
    const { delivery, progress } = inbound.message;
    const { messageType, topic, eventId, references } = delivery;
    const merchantId = idOf(eventOwnerUid(delivery));
    if (await erasures.eraseIfCovered(inbound.message)) return;
    const updater = new DeliveryUpdater(runtime, await read(idOf(delivery.merchantUid)));
    const { known } = await updater.apply(await updater.read(inbound.message), { kind: 'dead-lettered', progress });
    if (known.state?.erasedAt !== undefined) return;
    const id = `dl_${digest([delivery.id], 32)}`;
    const failed: FailedEvent = {
      id,
      kind: 'dead-letter',
      reason,
      at: now,
      queuedAt,
      messageType,
      topic,
      merchantId,
      eventId,
      references,
    };
    const store = new FailedEventStore(runtime);
    await store.put(failed, body, { retention });
    if (await erasures.eraseIfCovered(inbound.message)) return store.erase(id);
    runtime.log.error('dead letter', { failedEventId: id, messageType, merchantId, eventId, reason });
  } else if (inbound.kind === 'event' || inbound.kind === 'unreadable') {
    const event = inbound.kind === 'event' ? inbound.event : undefined;
    const subject: EventSubject = event ? await subjectOfDeadLetter(event, read) : { publishedAt: queuedAt };
    const result = { ...subject, outcome: 'dead-letter', reason } as const;
    const write = (): Promise<unknown> => new OutcomeStore(runtime).record(result, { event, body }, retention);
    if (await erasures.unlessCovered(result, { event, body }, write)) {
      const outcomes = { 'dead-letter': { [`${subject.merchantUid ?? ''}#`]: 1 } };
      await new Table(runtime).put(sampleRow({ series: [], rejections: [], outcomes }, now, runtime.random));
    }
    if (event?.order) {
      const config = await read(event.merchantId ?? '');
      await new DeliveryUpdater(runtime, config).order.routed(event, config);
    }
  } else {
    // Nothing depends on a canary, a control message, or a request to send or replay what is still stored.
    return;
  }
  runtime.metrics?.({ DeadLetters: 1 });
}

/** Has the alert checked once the index shows what was just kept. If this fails, the tick finds them. */
export async function announceDeadLetters(runtime: ControlRuntime): Promise<void> {
  await new Queues(runtime)
    .control({ kind: 'dead-letters' }, SECOND_MS)
    .catch((error) => runtime.log.warn('Dead letters were not announced', { error }));
}

/** The dead letter does not say which type's copy it was, so it is filed where the topic's first type would look. */
async function subjectOfDeadLetter(
  event: BusEvent,
  read: (...merchantIds: string[]) => Promise<Config>,
): Promise<EventSubject> {
  const types = (await read()).catalog.convertersFor(event);
  const whose = attribute(event, types[0]?.definition ?? { merchantPath: DEFAULT_MERCHANT_PATH }, types);
  const references = referencesIn(
    parsedData(event),
    types.flatMap(({ definition }) => definition.referencePaths ?? []),
  );
  if (whose.kind === 'rejected')
    return { topic: event.topic, eventId: event.id, references, publishedAt: event.acceptedAt };
  const named = { ...event, id: whose.eventId, merchantId: whose.merchantId };
  return { ...subjectOf(named, await read(whose.merchantId)), references };
}
