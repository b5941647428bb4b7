import type { Catalog } from '../config/catalog.ts';
import { merchantIdsOf } from '../config/partners.ts';
import type { DeliveryContent } from '../delivery/delivery.ts';
import { unpackPayload } from '../delivery/payload.ts';
import { parseJson } from '../json/exact-json.ts';
import { SECOND_MS } from '../time.ts';
import type { BusEvent } from './bus-event.ts';
import type { EventSubject } from './outcome.ts';
import { holdsValue, referencesIn, searchText } from './search-values.ts';

/** What an erase job covers. The job removes what is stored, and this tells the functions what to drop from the queues. */
export interface Erasure {
  readonly merchantId?: string | undefined;
  /** Of the value that was searched for. Without one, it covers all of the merchant's events. */
  readonly fingerprint?: string | undefined;
  /** Times of publishing. */
  readonly since?: number | undefined;
  readonly until: number;
}

/** Whoever writes an event's data has looked at the erasures at most this long before the write has ended. */
export const ERASURE_NOTICE_MS = 3 * SECOND_MS;

/** One event under one type, on its way to the table or to a merchant. */
export interface Erasable extends Pick<EventSubject, 'topic' | 'references' | 'publishedAt'> {
  /** An erasure within any of these can cover it. */
  readonly merchantIds: readonly string[];
  readonly ids: readonly string[];
  /** As JSON text: its data and then, for a delivery, what the rule made of it. */
  texts(): readonly string[];
}

export function erasableDelivery({ delivery, payload }: DeliveryContent): Erasable {
  const { topic, references, createdAt: publishedAt, id, eventId } = delivery;
  const texts = (): string[] => Object.values(unpackPayload(payload));
  return { merchantIds: merchantIdsOf(delivery), topic, references, publishedAt, ids: [id, eventId], texts };
}

export function erasableOutcome(subject: EventSubject, event: BusEvent | undefined): Erasable {
  return {
    ...subject,
    merchantIds: subject.merchantId === undefined ? [] : [subject.merchantId],
    ids: subject.eventId === undefined ? [] : [subject.eventId],
    texts: () => (event ? [event.data] : []),
  };
}

/** As a search matches: within a merchant by any id or value, and across merchants by reference. */
export function isCovered(
  erasures: readonly Erasure[],
  { merchantIds, topic = '', references = [], publishedAt, ids, texts }: Erasable,
  catalog: Catalog,
  fingerprintOf: (value: string) => string,
): boolean {
  const fingerprints = (owners: readonly (string | undefined)[]): Set<string | undefined> =>
    new Set(
      erasures
        .filter(
          ({ since = 0, until, ...erasure }) =>
            owners.includes(erasure.merchantId) && since <= publishedAt && publishedAt <= until,
        )
        .map(({ fingerprint }) => fingerprint),
    );
  const anyones = fingerprints([undefined]);
  const own = fingerprints(merchantIds);
  if (own.has(undefined)) return true;
  if (anyones.size + own.size === 0) return false;

  const all = [...new Set(texts())].map((text) => parseJson(text));
  // A stored event is erased under all its types if one has the reference, and so is a queued one.
  const paths = catalog.liveTypes(topic).flatMap(({ definition }) => definition.referencePaths ?? []);
  const ofAnyType = [...references, ...(referencesIn(all[0] ?? null, paths) ?? [])];
  if (ofAnyType.some((reference) => anyones.has(fingerprintOf(reference)))) return true;
  const isErased = (value: string): boolean => own.has(fingerprintOf(value));
  return own.size > 0 && (ids.map(searchText).some(isErased) || all.some((data) => holdsValue(data, isErased)));
}
