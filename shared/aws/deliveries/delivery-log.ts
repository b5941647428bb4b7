import { idOf } from '../../domain/config/identity.ts';
import { eventPrefix } from '../../domain/delivery/delivery.ts';
import type { Standing } from '../../domain/delivery/status.ts';
import { isMigrated } from '../formats/migration-state.ts';
import type { Runtime } from '../runtime.ts';
import { listShards, loadItems, type Page, sortKeyOf } from '../sharded-list.ts';
import { type Item, type Key, keyAfter, Table } from '../table.ts';
import { INDEXES, KEY_END } from '../table-schema.ts';
import {
  DELIVERY_KEYS,
  type DeliveryRecord,
  eventPartition,
  type ItemSet,
  partitionsOf,
  RECORD_ATTRIBUTES,
  recordOf,
  SETS,
  timeRange,
} from './delivery-item.ts';
import { partnerDeliveryKeys } from './partner-links.ts';

export interface DeliveryFilter {
  readonly set: 'all' | 'unfinished' | 'dead';
  readonly messageType?: string | undefined;
  readonly endpointId?: string | undefined;
  readonly endpointUid?: string | undefined;
  /** Only what a partner gets for this store. */
  readonly storeId?: string | undefined;
  /** Only together with a merchant. */
  readonly eventId?: string | undefined;
  /** When it died for the set `dead`, and otherwise when it was published. Both ends are included. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

export interface DeliveryQuery extends DeliveryFilter {
  readonly limit: number;
  readonly cursor?: string | undefined;
  readonly keep: (entry: { standing: Standing; endpointUid: string; messageType: string }) => boolean;
}

/** Where a walk stands. It is plain data, so a job can store it and go on later. */
export interface WalkPosition {
  readonly partition: number;
  readonly from?: string | undefined;
}

/** The migration moves items from these to `unfinished`, so a walk that takes them first misses none. */
const UNFINISHED_V1: readonly ItemSet[] = ['retrying', 'held'];

interface Count {
  readonly count: number;
  readonly isComplete: boolean;
}

const MAX_COUNTED = 10_000;
const COUNT_PAGE = 1000;
/** Above the number of partitions that all merchants have, with format 1's. */
const MAX_COUNT_READS = 220;

/** Lists deliveries. */
export class DeliveryLog {
  readonly #table: Table;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  /** Newest first. Each has the cursor that goes on after it. */
  async list(merchantUid: string, query: DeliveryQuery): Promise<Page<DeliveryRecord & { cursor: string }>> {
    const keep = (item: Item): boolean => {
      const entry = {
        standing: standingOf(item),
        endpointUid: item.endpointId as string,
        messageType: item.messageType as string,
      } as const;
      return item.endpointId !== undefined && fits(item, query) && query.keep(entry);
    };
    const page = await (query.eventId === undefined
      ? this.#byTime(merchantUid, query, keep)
      : this.#ofEvent(merchantUid, query.eventId, query, keep));
    const items = page.items.filter(keep).flatMap((item) => {
      const record = recordOf(item);
      return record ? { ...record, cursor: item.cursor as string } : [];
    });
    return { items, cursor: page.cursor };
  }

  /**
   * The next keys, up to `limit`, of the deliveries that fit the filter, of one merchant or of all. It reads the index
   * alone and jumps over each merchant's other times. The walk is over when there is no `next`.
   */
  async walk(
    filter: DeliveryFilter & { readonly merchantUid?: string | undefined },
    limit: number,
    position: WalkPosition | undefined,
  ): Promise<{ keys: Key[]; progress: number; next?: WalkPosition | undefined }> {
    const { set, merchantUid, eventId, since = 0, until = Infinity } = filter;
    if (merchantUid !== undefined && eventId !== undefined) {
      const items = await this.#allOfEvent(merchantUid, eventId, filter);
      return { keys: items.map(({ pk, sk }) => ({ pk, sk })), progress: 1 };
    }
    const partitions = allPartitions(set, merchantUid);
    const { partition, from } = position ?? { partition: await this.#firstPartition(set, merchantUid) };
    const bounds = merchantUid === undefined ? undefined : timeRange(merchantUid, filter);
    const index = SETS[set];
    const range = { index, partition: partitions[partition] as string, from: from ?? bounds?.from, to: bounds?.to };
    const { items, stoppedAt } = await this.#table.query(range, limit);

    const timeOf = (sortKey: string): number => Number(sortKey.split('#')[1]);
    const keys = items
      .filter((item) => {
        const time = timeOf(item[INDEXES[index].sortKey] as string);
        return time >= since && time <= until && fits(item, filter);
      })
      .map(({ pk, sk }) => ({ pk, sk }));
    const own = partitionsOf(set, merchantUid).length;
    const found = { keys, progress: Math.max(partition + own - partitions.length, 0) / own };
    if (stoppedAt === undefined) {
      return { ...found, next: partition + 1 < partitions.length ? { partition: partition + 1 } : undefined };
    }

    const [lastMerchant = ''] = stoppedAt.split('#');
    if (timeOf(stoppedAt) < since) return { ...found, next: { partition, from: timeRange(lastMerchant, filter).from } };
    const after = timeOf(stoppedAt) > until ? `${lastMerchant}#${KEY_END}` : keyAfter(stoppedAt);
    return { ...found, next: { partition, from: after } };
  }

  /** How many fit the filter. Among very many it gives up, and the count is then not complete. */
  async count(filter: DeliveryFilter & { readonly merchantUid?: string | undefined }): Promise<Count> {
    let count = 0;
    let position: WalkPosition | undefined;
    for (let reads = 0; reads < MAX_COUNT_READS && count < MAX_COUNTED; reads++) {
      const { keys, next } = await this.walk(filter, COUNT_PAGE, position);
      count += keys.length;
      position = next;
      if (!position) break;
    }
    return { count, isComplete: !position };
  }

  /** In any order. Those that have expired are left out. */
  async records(keys: readonly Key[]): Promise<DeliveryRecord[]> {
    return (await loadItems(this.#table, keys, RECORD_ATTRIBUTES)).flatMap((item) => recordOf(item) ?? []);
  }

  async #byTime(merchantUid: string, query: DeliveryQuery, keep: (item: Item) => boolean): Promise<Page<Item>> {
    const { set, limit, cursor } = query;
    const page = await listShards(this.#table, {
      index: SETS[set],
      partitions: allPartitions(set, merchantUid).slice(await this.#firstPartition(set, merchantUid)),
      ...timeRange(merchantUid, query),
      descending: true,
      limit,
      cursor,
      keep,
    });
    const cursors = new Map(page.items.map((entry) => [entry.sk, sortKeyOf({ index: SETS[set] }, entry)]));
    const items = await loadItems(this.#table, page.items, RECORD_ATTRIBUTES);
    return { items: items.map((item) => ({ ...item, cursor: cursors.get(item.sk) })), cursor: page.cursor };
  }

  /** An event's deliveries share a partition of the table itself. */
  async #ofEvent(
    merchantUid: string,
    eventId: string,
    query: DeliveryQuery,
    keep: (item: Item) => boolean,
  ): Promise<Page<Item>> {
    const { limit, cursor = KEY_END } = query;
    const all = await this.#allOfEvent(merchantUid, eventId, query);
    const orderOf = (item: Item): string => (item.listSk as string | undefined) ?? KEY_END;
    const items = all
      .filter((item) => orderOf(item) < cursor && keep(item))
      .sort((a, b) => (orderOf(a) < orderOf(b) ? 1 : -1));
    return {
      items: items.slice(0, limit).map((item) => ({ ...item, cursor: orderOf(item) })),
      cursor: items.length > limit ? orderOf(items[limit - 1] as Item) : undefined,
    };
  }

  async #allOfEvent(merchantUid: string, eventId: string, filter: DeliveryFilter): Promise<Item[]> {
    const { set, since = 0, until = Infinity } = filter;
    const partition = eventPartition(merchantUid, eventPrefix(merchantUid, eventId));
    const [own, ofStores] = await Promise.all([
      this.#table.all({ partition, ...DELIVERY_KEYS, only: RECORD_ATTRIBUTES }),
      partnerDeliveryKeys(this.#table, merchantUid, { ...filter, eventId }).then((keys) =>
        this.#table.getMany(keys, RECORD_ATTRIBUTES),
      ),
    ]);
    return [...own, ...ofStores].filter((item) => {
      const record = recordOf(item);
      if (!record || !fits(item, filter) || (set !== 'all' && standingOf(item) !== set)) return false;
      const time = set === 'dead' ? record.state.updatedAt : record.delivery.createdAt;
      return time >= since && time <= until;
    });
  }

  /** Where in `allPartitions` to begin: format 1's are empty once it has been migrated. */
  async #firstPartition(set: ItemSet, merchantUid: string | undefined): Promise<number> {
    const skips = set === 'unfinished' && (await isMigrated(this.runtime));
    return skips ? UNFINISHED_V1.length * partitionsOf(set, merchantUid).length : 0;
  }
}

function allPartitions(set: ItemSet, merchantUid: string | undefined): string[] {
  return [...(set === 'unfinished' ? UNFINISHED_V1 : []), set].flatMap((each) => partitionsOf(each, merchantUid));
}

/** Format 1's index entries say `retrying` or `held` in place of `unfinished`. */
function standingOf({ status }: Item): Standing {
  return status === 'delivered' || status === 'dead' ? status : 'unfinished';
}

function fits(item: Item, { messageType, endpointId, endpointUid, storeId }: DeliveryFilter): boolean {
  const uid = item.endpointId as string;
  return (
    (messageType ?? item.messageType) === item.messageType &&
    (endpointId ?? idOf(uid)) === idOf(uid) &&
    (endpointUid ?? uid) === uid &&
    (storeId ?? item.label) === item.label
  );
}
