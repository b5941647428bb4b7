import { idOf } from '../../domain/config/identity.ts';
import type { Retention } from '../../domain/config/retention.ts';
import { type Delivery, eventPrefixOf } from '../../domain/delivery/delivery.ts';
import type { DeliveryState } from '../../domain/delivery/state.ts';
import { standingOf } from '../../domain/delivery/status.ts';
import { bucketOf } from '../../domain/digest.ts';
import { ATTRIBUTES_V1 } from '../formats/item-v1.ts';
import type { Item, Key } from '../table.ts';
import { KEY_END, SHARD_COUNT, SHARDS, sortableTime, ttlAt } from '../table-schema.ts';

/** A delivery as the log has it, less its payload. */
export interface DeliveryRecord {
  readonly delivery: Delivery;
  readonly state: DeliveryState;
}

/**
 * Index partitions are shared by a quarter of the merchants and sorted by merchant first. One merchant's items are then
 * 16 short ranges, and all merchants' are 64 partitions, so neither needs a scan.
 */
const MERCHANT_GROUPS = 4;

/** The sets of items that are indexed by merchant and time. Format 1 filed the unfinished as `retrying` and `held`. */
export const SETS = {
  all: 'list',
  outcomes: 'list',
  unfinished: 'open',
  dead: 'open',
  retrying: 'open',
  held: 'open',
} as const;
export type ItemSet = keyof typeof SETS;

/** All three are in the `parked` index. They are not split by merchant, since the scheduled run reads every one. */
export const BLOCKED_PARTITIONS = SHARDS.map((shard) => `blocked#${shard}`);
export const OVERDUE_PARTITIONS = SHARDS.map((shard) => `overdue#${shard}`);
/** The dead deliveries that no person gave up, by their time of death. */
export const DIED_PARTITIONS = SHARDS.map((shard) => `died#${shard}`);

export function partitionsOf(set: ItemSet, merchantUid?: string): string[] {
  const groups =
    merchantUid === undefined ? [...Array(MERCHANT_GROUPS).keys()] : [bucketOf(merchantUid, MERCHANT_GROUPS)];
  return groups.flatMap((group) => SHARDS.map((shard) => `${set}#${group}#${shard}`));
}

/** `tail` is hex, and tells the item from others of the same time. */
export function placeIn(
  set: ItemSet,
  merchantUid: string,
  time: number,
  tail: string,
): [partition: string, sortKey: string] {
  const partition = `${set}#${bucketOf(merchantUid, MERCHANT_GROUPS)}#${shardOf(tail)}`;
  return [partition, `${merchantUid}#${sortableTime(time)}#${tail}`];
}

export function tailOf(deliveryId: string): string {
  return deliveryId.slice(-12);
}

export function shardOf(tail: string): number {
  return Number.parseInt(tail.slice(-2), 16) % SHARD_COUNT;
}

/** One merchant's sort keys for a period, both ends included. */
export function timeRange(
  merchantUid: string,
  { since = 0, until = Infinity }: { since?: number | undefined; until?: number | undefined },
): { from: string; to: string } {
  return { from: `${merchantUid}#${sortableTime(since)}`, to: `${merchantUid}#${sortableTime(until)}${KEY_END}` };
}

/** Holds all that is known of one event id of one merchant: its deliveries, and its other outcomes. */
export function eventPartition(merchantUid: string, eventPrefix: string): string {
  return `event#${merchantUid}#${eventPrefix}`;
}

export const DELIVERY_KEYS = { from: 'dlv_', to: `dlv_${KEY_END}` };

/** The merchant is part of the key, so an id alone never reaches another merchant's delivery. */
export function deliveryKey(merchantUid: string, deliveryId: string): Key {
  return { pk: eventPartition(merchantUid, eventPrefixOf(deliveryId)), sk: deliveryId };
}

/** Starts the blocked key of each delivery of one endpoint. */
export function endpointPrefix({ merchantUid, endpointUid }: Pick<Delivery, 'merchantUid' | 'endpointUid'>): string {
  return `${idOf(merchantUid)}#${merchantUid}#${endpointUid}#`;
}

/** Starts the blocked key of each delivery of one subscription. The time at which it gives up follows. */
export function backlogPrefix(delivery: Delivery): string {
  return `${endpointPrefix(delivery)}${delivery.messageType}#`;
}

/** All attributes but the key, the revision and the payload. */
export function recordAttributes(
  { delivery, state }: DeliveryRecord,
  retention: Retention,
): Record<string, unknown> & { ttl?: number } {
  const { id, merchantUid, storeUid, endpointUid, messageType, createdAt } = delivery;
  const { phase, progress, overdueAt, updatedAt } = state;
  const tail = tailOf(id);
  const [listPk, listSk] = placeIn('all', merchantUid, createdAt, tail);
  const common = {
    doc: JSON.stringify({ ...delivery, id: undefined }),
    state: JSON.stringify(state),
    status: standingOf(state),
    messageType,
    endpointId: endpointUid,
    label: storeUid && idOf(storeUid),
    listPk,
    listSk,
  };
  if (phase.is === 'delivered') return { ...common, ttl: ttlAt(updatedAt + retention.deliveredMs) };
  if (phase.is === 'dead') {
    const [openPk, openSk] = placeIn('dead', merchantUid, updatedAt, tail);
    const died = {
      parkedPk: DIED_PARTITIONS[shardOf(tail)],
      parkedSk: `${sortableTime(updatedAt)}#${merchantUid}#${tail}`,
    };
    return { ...common, openPk, openSk, ...(!phase.cause && died), ttl: ttlAt(updatedAt + retention.deadMs) };
  }

  const [openPk, openSk] = placeIn('unfinished', merchantUid, createdAt, tail);
  // The key also holds what batches are formed by, since the index has no attributes for that.
  const blockedPlace = [sortableTime(progress.giveUpAt ?? createdAt), createdAt, progress.maxBatchSize ?? ''].join('#');
  const [partitions, place] =
    overdueAt === undefined
      ? [BLOCKED_PARTITIONS, backlogPrefix(delivery) + blockedPlace]
      : [OVERDUE_PARTITIONS, sortableTime(overdueAt)];
  const parked = { parkedPk: partitions[shardOf(tail)], parkedSk: `${place}#${tail}` };
  return { ...common, openPk, openSk, ...parked, failures: progress.failures };
}

/** All but the payload. */
export const RECORD_ATTRIBUTES = [...new Set(['doc', 'state', 'status', 'label', 'listSk', ...ATTRIBUTES_V1])];

/** Undefined for an item that is only a claim so far. */
export function recordOf(item: Item): DeliveryRecord | undefined {
  if (item.doc === undefined) return undefined;
  return { delivery: { ...JSON.parse(item.doc as string), id: item.sk }, state: JSON.parse(item.state as string) };
}
