import { eventOwnerUid } from '../../domain/delivery/delivery.ts';
import { visibleReferences } from '../../domain/delivery/references.ts';
import { OUTCOMES, type Outcome } from '../../domain/events/outcome.ts';
import { type DeliveryRecord, recordOf } from '../deliveries/delivery-item.ts';
import { documentOf } from '../documents.ts';
import type { Item, Key } from '../table.ts';
import type { OutcomeRecord } from './outcome-item.ts';
import { positionOf } from './reference-index.ts';

/** One item of an event: a delivery, or an outcome without deliveries. `position` is its time, `#` and a tail. */
export type EventPart = { readonly key: Key; readonly position: string } & (
  | ({ readonly outcome: 'routed' } & DeliveryRecord)
  | OutcomeRecord
);

/** All parts that share a merchant, a topic and an event id, oldest first. A store's include its partners' deliveries. */
export type LoggedEvent = readonly [EventPart, ...EventPart[]];

/** What a caller may see. By default that is everything. */
export interface Sight {
  readonly visible?: ((part: EventPart) => boolean) | undefined;
  /** Of an event's data, only what its rule sent to the merchant. */
  readonly sentOnly?: boolean | undefined;
}

/** Undefined for an item that is only a claim so far. */
export function partOf(item: Item): EventPart | undefined {
  if (item.doc === undefined) return undefined;
  const place = { key: { pk: item.pk, sk: item.sk }, position: positionOf(item) };
  const record = item.state === undefined ? undefined : recordOf(item);
  return record ? { ...place, outcome: 'routed', ...record } : { ...place, ...documentOf<OutcomeRecord>(item) };
}

/** From an index entry, whose `status` is an outcome or else a delivery's standing. */
export function outcomeOfEntry({ status }: Item): Outcome {
  return OUTCOMES.find((outcome) => outcome === status) ?? 'routed';
}

export function subjectOfPart(
  part: EventPart,
): Pick<OutcomeRecord, 'merchantUid' | 'eventId' | 'topic' | 'messageType' | 'references'> {
  return part.outcome === 'routed' ? part.delivery : part;
}

/** Whose event it is, also where a partner got it. */
export function ownerOfEvent([first]: LoggedEvent): string {
  return first.outcome === 'routed' ? eventOwnerUid(first.delivery) : first.merchantUid;
}

export function publishedAtOf({ position }: Pick<EventPart, 'position'>): number {
  return Number.parseInt(position, 10);
}

export function referencesOfPart(part: EventPart, { sentOnly = false }: Sight): string[] {
  return visibleReferences(subjectOfPart(part), sentOnly);
}

/** An erased outcome without deliveries is deleted, so only a delivery can be erased and still be there. */
export function erasedAtOf(part: EventPart): number | undefined {
  return part.outcome === 'routed' ? part.state.erasedAt : undefined;
}

export function fitsFilter(
  part: EventPart,
  { outcome, messageType }: { outcome?: Outcome | undefined; messageType?: string | undefined },
): boolean {
  const type = subjectOfPart(part).messageType;
  return (outcome ?? part.outcome) === part.outcome && (messageType ?? type) === type;
}
