import { idOf } from '../config/identity.ts';
import { type DeliveryContent, eventOwnerUid } from '../delivery/delivery.ts';
import { unpackPayload } from '../delivery/payload.ts';
import { FormatError } from '../format.ts';
import { ExactNumber, parseJson } from '../json/exact-json.ts';
import { toPlain } from '../json/plain.ts';
import type { BusRule } from '../queues/channel.ts';
import { nestAt } from '../queues/patterns.ts';
import { isoTime } from '../time.ts';
import { checkedData } from './event-data.ts';
import type { Timing } from './timing.ts';

export interface BusEntry {
  readonly Source: string;
  readonly DetailType: string;
  readonly Detail: string;
}

/** An event that bmq itself puts on the bus. */
export interface Publication extends Timing {
  readonly topic: string;
  readonly id: string;
  readonly merchantId?: string | undefined;
  /** JSON text. */
  readonly data: string;
  readonly at: number;
  /** For a message from another topic or queue: each type's `merchantPath` and `idPath` apply, as to any bus event. */
  readonly usePaths?: true | undefined;
}

export interface Canary {
  readonly channelId: string;
  readonly topic?: string | undefined;
  /** Of the rule, which tells one pattern from the next. */
  readonly changedAt: number;
}

export interface BusEvent extends Timing {
  readonly topic: string;
  /** Used where the type has no `idPath`, or `merchantId` is given. */
  readonly id: string;
  /** Given for events from the API. */
  readonly merchantId?: string | undefined;
  /** Valid JSON text, as it came. */
  readonly data: string;
  /** ISO 8601, as the merchant is told it. */
  readonly time: string;
  /** As its producer stated it, if that is not in the future. */
  readonly publishedAt: number;
  /** When the API took it, or else when it was queued. */
  readonly acceptedAt: number;
  readonly queuedAt: number;
  /** bmq's own API or forwarder put it on the bus. */
  readonly isOwn?: true | undefined;
}

export type BusMessage =
  | { readonly kind: 'event'; readonly event: BusEvent }
  | { readonly kind: 'canary'; readonly canary: Canary }
  | { readonly kind: 'foreign' }
  | { readonly kind: 'unreadable'; readonly reason: string };

const NO_EVENT: BusMessage = { kind: 'unreadable', reason: 'the message is not an EventBridge event' };

/** Users' own programs read these events through the consumer library, so their format has a version of its own. */
const EVENT_FORMAT = 1;
/** Of a bus message, apart from its data. */
const MAX_ENVELOPE_VALUES = 10_000;
const SOURCE_PREFIX = 'bmq:';
/** For the canaries of rules that take many topics. No message type can have it. */
const CANARY_TOPIC = 'bmq:canary';

export function ownSource(stackName: string): string {
  return SOURCE_PREFIX + stackName;
}

/** The data goes as base64: a bus may respell JSON, and SQS refuses some characters that JSON allows. */
export function publicationEntry(stackName: string, { topic, data, ...rest }: Publication): BusEntry {
  return ownEntry(stackName, topic, { ...rest, data: Buffer.from(data).toString('base64') });
}

/** The message that the bus would have queued for it. Unlike that, it has no limit of size. */
export function publicationBody(stackName: string, publication: Publication): string {
  const { Source, DetailType, Detail } = publicationEntry(stackName, publication);
  return JSON.stringify({ id: publication.id, source: Source, 'detail-type': DetailType, detail: JSON.parse(Detail) });
}

export function canaryEntry(stackName: string, channelId: string, { topic, changedAt, witness }: BusRule): BusEntry {
  const canary: Canary = { channelId, topic, changedAt };
  const shown = witness && 'path' in witness && nestAt(witness.path, witness.merchantId);
  const detailType = witness && 'topic' in witness ? witness.topic : topic;
  return ownEntry(stackName, detailType ?? CANARY_TOPIC, { ...shown, '@canary': canary });
}

/** The `@` keeps bmq's own fields clear of any merchant path that a pattern names. */
function ownEntry(stackName: string, topic: string, detail: object): BusEntry {
  const Detail = JSON.stringify({ '@format': EVENT_FORMAT, ...detail });
  return { Source: ownSource(stackName), DetailType: topic, Detail };
}

/** Without a `stackName`, no stack's event is foreign. Throws JsonError if the message or its data cannot be read. */
export function readBusMessage(body: string, queuedAt: number, stackName?: string): BusMessage {
  const envelope = parseJson(body, { maxValues: MAX_ENVELOPE_VALUES, asText: { key: 'detail', depth: 1 } });
  if (!(envelope instanceof Map)) return NO_EVENT;
  const [id, source, topic, time, detail] = ['id', 'source', 'detail-type', 'time', 'detail'].map((key) =>
    envelope.get(key),
  );
  if (typeof id !== 'string' || typeof topic !== 'string' || typeof detail !== 'string') return NO_EVENT;

  if (typeof source !== 'string' || !source.startsWith(SOURCE_PREFIX)) {
    const statedAt = Date.parse(String(time)) || queuedAt;
    const event = {
      topic,
      id,
      data: checkedData(detail),
      time: isoTime(statedAt),
      publishedAt: Math.min(statedAt, queuedAt),
      acceptedAt: queuedAt,
      queuedAt,
    };
    return { kind: 'event', event };
  }
  if (stackName !== undefined && source !== ownSource(stackName)) return { kind: 'foreign' };

  const own = toPlain(parseJson(detail, { maxValues: MAX_ENVELOPE_VALUES })) as Omit<Publication, 'topic'> & {
    '@format': unknown;
    '@canary'?: Canary;
  };
  if (wholeNumber(own['@format']) !== EVENT_FORMAT)
    throw new FormatError('A published event', own['@format'], EVENT_FORMAT);
  if (own['@canary']) return { kind: 'canary', canary: own['@canary'] };
  const publishedAt = wholeNumber(own.at);
  const data = checkedData(Buffer.from(own.data, 'base64').toString());
  const merchantId = own.usePaths ? undefined : own.merchantId;
  const times = {
    time: isoTime(publishedAt),
    publishedAt,
    acceptedAt: own.usePaths ? queuedAt : publishedAt,
    queuedAt,
  };
  return { kind: 'event', event: { topic, id: own.id, merchantId, data, ...times, ...timingIn(own), isOwn: true } };
}

function timingIn({ schedule, order }: Timing): Timing {
  return {
    ...(schedule && { schedule: { ...schedule, deliverAt: wholeNumber(schedule.deliverAt) } }),
    ...(order && { order: { ...order, sequence: wholeNumber(order.sequence) } }),
  };
}

/** However the bus spelled it. */
function wholeNumber(value: unknown): number {
  return Number(value instanceof ExactNumber ? value.text : value);
}

/** The event that a delivery was made from, as if the API had taken it for that merchant and under that id. */
export function eventOfDelivery({ delivery, payload }: DeliveryContent): BusEvent {
  const { topic, eventId: id, eventTime: time, createdAt: at, schedule, order } = delivery;
  const data = unpackPayload(payload).source;
  return {
    topic,
    id,
    merchantId: idOf(eventOwnerUid(delivery)),
    data,
    time,
    publishedAt: at,
    acceptedAt: at,
    queuedAt: at,
    schedule,
    order,
  };
}
