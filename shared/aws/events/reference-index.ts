import { digest } from '../../domain/digest.ts';
import type { Item, Key } from '../table.ts';

// A secondary index has one key for an item, and an event can have several references. So each reference is an item of
// its own, which points at the event and expires with the delivery or the outcome that it was written for.

export function referencePartition(reference: string): string {
  return `ref#${digest([reference], 32)}`;
}

/** The index entries of a delivery's or an outcome's item. Those of a partner's delivery also lead to the store's event. */
export function referenceItems(owner: Item, references: readonly string[] = [], storePartition?: string): Item[] {
  const entry = { eventPartition: owner.pk, storePartition, ttl: owner.ttl };
  return referenceKeys(owner, references).map((key) => ({ ...key, ...entry }));
}

export function referenceKeys(owner: Item, references: readonly string[] = []): Key[] {
  return references.map((reference) => ({ pk: referencePartition(reference), sk: positionOf(owner) }));
}

/** The place of a delivery or an outcome in every list of events: its time of publishing, `#` and a tail. */
export function positionOf({ listSk, openSk }: Item): string {
  return ((listSk ?? openSk) as string).split('#').slice(-2).join('#');
}
