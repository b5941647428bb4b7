import { idOf } from '../../domain/config/identity.ts';
import { type Delivery, eventPrefixOf } from '../../domain/delivery/delivery.ts';
import { digest } from '../../domain/digest.ts';
import type { Item, Key, Table } from '../table.ts';
import { deliveryKey, eventPartition, placeIn, tailOf } from './delivery-item.ts';

// A partner's delivery is filed under the partner, and under a hash of its store and event id. Two small items that expire
// with it lead there: a link among the store's own parts of that event, and an entry under the bare event id.

/** What to read of a link, to follow it. */
export const LINK_ATTRIBUTE = 'partnerUid';
const LINK_PREFIX = 'via_';

/** None for a merchant's own delivery. */
export function partnerLinks(delivery: Delivery, ttl: number | undefined): Item[] {
  const { id, merchantUid, storeUid, eventId, messageType, createdAt } = delivery;
  if (storeUid === undefined) return [];
  // The link has its delivery's place in time, so it stands for it in the store's list of events.
  const [listPk, listSk] = placeIn('outcomes', storeUid, createdAt, tailOf(id));
  const link = { pk: eventPartition(storeUid, eventPrefixOf(id)), sk: LINK_PREFIX + id, [LINK_ATTRIBUTE]: merchantUid };
  return [
    { ...link, status: 'routed', messageType, listPk, listSk, ttl },
    { pk: entryPartition(merchantUid, eventId), sk: id, storeId: idOf(storeUid), ttl },
  ];
}

/** The items in their order, each link replaced by its delivery. With `only`, those have no other attributes. */
export async function followLinks(table: Table, items: readonly Item[], only?: readonly string[]): Promise<Item[]> {
  const targetOf = ({ sk, [LINK_ATTRIBUTE]: partnerUid }: Item): Key | undefined =>
    sk.startsWith(LINK_PREFIX) ? deliveryKey(partnerUid as string, sk.slice(LINK_PREFIX.length)) : undefined;
  const targets = await table.getMany(
    items.flatMap((item) => targetOf(item) ?? []),
    only,
  );
  const byLink = new Map(targets.map((target) => [LINK_PREFIX + target.sk, target]));
  return items.flatMap((item) => (item.sk.startsWith(LINK_PREFIX) ? (byLink.get(item.sk) ?? []) : item));
}

/** The keys of a partner's deliveries of this event id, from one of its stores or from all. */
export async function partnerDeliveryKeys(
  table: Table,
  partnerUid: string,
  { eventId, storeId }: { readonly eventId: string; readonly storeId?: string | undefined },
): Promise<Key[]> {
  const entries = await table.all({ partition: entryPartition(partnerUid, eventId) });
  return entries
    .filter((entry) => (storeId ?? entry.storeId) === entry.storeId)
    .map(({ sk }) => deliveryKey(partnerUid, sk));
}

function entryPartition(partnerUid: string, eventId: string): string {
  return `partner-event#${digest([partnerUid, eventId], 32)}`;
}
