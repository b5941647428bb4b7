import { randomBytes } from 'node:crypto';
import type { Retention } from '../../domain/config/retention.ts';
import { type Delivery, eventOwnerUid, eventPrefixOf } from '../../domain/delivery/delivery.ts';
import { SECOND_MS } from '../../domain/time.ts';
import { eventPartition, shardOf } from '../deliveries/delivery-item.ts';
import { samplePartition } from '../sample-rows.ts';
import { listShards, type Page } from '../sharded-list.ts';
import type { Item, Table } from '../table.ts';
import { KEY_END, SHARDS, sortableTime, ttlAt } from '../table-schema.ts';

// Deliveries are indexed by merchant, and a second index by time alone would cost a write unit for each of them. So one
// row lists a whole batch's routed events, under a time that none of them is later than.

export type TimelineEntry = Pick<Delivery, 'id' | 'merchantUid' | 'storeUid' | 'messageType' | 'createdAt'>;

type PackedEntry = [msBeforeRow: number, merchantUid: string, eventPrefix: string, messageType: string];

/** How much older than its row an entry can be. */
const SPREAD_MS = 2 * SECOND_MS;
const MAX_ENTRIES_PER_ROW = 200;
const MAX_ROUNDS = 8;

/** The entries that are young enough are listed in the batch's row of counters, which saves a write. */
export function withTimeline(
  sampleRow: Item,
  entries: readonly TimelineEntry[],
  now: number,
  retention: Retention,
): Item[] {
  const young = new Set(
    entries.filter(({ createdAt }) => createdAt <= now && now - createdAt <= SPREAD_MS).slice(0, MAX_ENTRIES_PER_ROW),
  );
  const listed =
    young.size > 0 &&
    listing(
      [...young].map((entry) => pack(entry, now)),
      now,
      retention,
    );
  const older = entries.filter((entry) => !young.has(entry));
  return [{ ...sampleRow, ...listed }, ...timelineRows(older, now, retention)];
}

export function timelineRows(entries: readonly TimelineEntry[], now: number, retention: Retention): Item[] {
  const rows: { at: number; packed: PackedEntry[] }[] = [];
  for (const entry of entries.toSorted((a, b) => b.createdAt - a.createdAt)) {
    const { createdAt } = entry;
    let row = rows.at(-1);
    if (!row || row.at - createdAt > SPREAD_MS || row.packed.length >= MAX_ENTRIES_PER_ROW) {
      row = { at: createdAt, packed: [] };
      rows.push(row);
    }
    row.packed.push(pack(entry, row.at));
  }
  return rows.map(({ at, packed }) => {
    const tail = randomBytes(5).toString('hex');
    const key = { pk: `timeline#${shardOf(tail)}`, sk: `${sortableTime(at)}#${tail}` };
    return { ...key, ...listing(packed, now, retention) };
  });
}

function pack(entry: TimelineEntry, rowAt: number): PackedEntry {
  const { id, messageType, createdAt } = entry;
  return [Math.floor(rowAt) - Math.floor(createdAt), eventOwnerUid(entry), eventPrefixOf(id), messageType];
}

function listing(
  packed: readonly PackedEntry[],
  now: number,
  { deliveredMs }: Retention,
): { entries: string; ttl: number } {
  return { entries: JSON.stringify(packed), ttl: ttlAt(now + deliveredMs) };
}

export interface TimelineQuery {
  readonly messageType?: string | undefined;
  readonly since?: number | undefined;
  readonly until?: number | undefined;
  readonly limit: number;
  readonly cursor?: string | undefined;
}

/** Event partitions, newest first. A position is the time, `#` and the event's prefix. */
export async function readTimeline(
  table: Table,
  query: TimelineQuery,
): Promise<Page<{ pk: string; position: string }>> {
  const { messageType, since = 0, until = Infinity, limit } = query;
  const [from, before] = [
    sortableTime(since),
    [query.cursor ?? KEY_END, sortableTime(until) + KEY_END].sort()[0] as string,
  ];
  const partitions = SHARDS.flatMap((shard) => [`timeline#${shard}`, samplePartition(shard)]);
  const to = sortableTime(Number.parseInt(before, 10) + SPREAD_MS) + KEY_END;
  const found = new Map<string, string>();

  for (let round = 1, cursor: string | undefined; ; round++) {
    const rows = await listShards(table, {
      partitions,
      from,
      to,
      descending: true,
      limit: Math.max(limit, 50),
      cursor,
    });
    for (const { sk, entries = '[]' } of rows.items) {
      for (const [earlierMs, merchantUid, prefix, type] of JSON.parse(entries as string) as PackedEntry[]) {
        const position = `${sortableTime(Number.parseInt(sk, 10) - earlierMs)}#${prefix}`;
        const isWanted = position >= from && position < before && (messageType ?? type) === type;
        if (isWanted) found.set(position, eventPartition(merchantUid, prefix));
      }
    }
    cursor = rows.cursor;
    // The rows that are still unread hold nothing above this position.
    const frontier = cursor === undefined ? '' : cursor.split('#')[0] + KEY_END;
    const settled = [...found.keys()]
      .filter((position) => position > frontier)
      .sort()
      .reverse();
    const items = settled.slice(0, limit).map((position) => ({ pk: found.get(position) as string, position }));
    if (settled.length > limit) return { items, cursor: items.at(-1)?.position };
    if (cursor === undefined || (round >= MAX_ROUNDS && frontier < before))
      return { items, cursor: cursor && frontier };
  }
}
