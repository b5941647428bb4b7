import pMap from 'p-map';
import type { SubscriptionKey } from '../../domain/config/config.ts';
import type { Runtime } from '../runtime.ts';
import { listShards, type Page } from '../sharded-list.ts';
import { type Item, type Key, Table } from '../table.ts';
import { KEY_END, SHARD_COUNT, sortableTime } from '../table-schema.ts';
import { BLOCKED_PARTITIONS, endpointPrefix, OVERDUE_PARTITIONS } from './delivery-item.ts';

/** A blocked delivery, as far as the index tells. The blocked deliveries of one subscription are its backlog. */
export interface BlockedEntry extends Key, SubscriptionKey {
  /** The same for all entries of one backlog. */
  readonly backlog: string;
  readonly partition: string;
  readonly failures: number;
  readonly giveUpAt: number;
  readonly createdAt: number;
  readonly maxBatchSize: number | undefined;
}

/** A drain is in no hurry, and many run at once when many merchants are down. */
const GENTLY = { concurrency: 2 };

/** How many to read of each shard to have `count` in all, although the shards are uneven. */
export function perShard(count: number): number {
  return Math.ceil((2 * count) / SHARD_COUNT) + 4;
}

/** Finds the deliveries that wait. The index may lag, so load each before acting on it. */
export class BacklogIndex {
  readonly #table: Table;

  constructor(runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  /**
   * The oldest entries of each backlog in each shard, of one merchant or of all. It jumps over the rest, so the cost
   * follows the number of backlogs and not their length.
   */
  heads(perBacklog: number, merchantId?: string): Promise<BlockedEntry[]> {
    return this.#heads(perBacklog, merchantId === undefined ? '' : `${merchantId}#`, GENTLY);
  }

  /** Of one endpoint, oldest first: about `count` of each type, or all that there are. */
  async oldestOf(
    endpoint: Pick<SubscriptionKey, 'merchantUid' | 'endpointUid'>,
    count: number,
  ): Promise<BlockedEntry[]> {
    const entries = await this.#heads(perShard(count), endpointPrefix(endpoint), { concurrency: SHARD_COUNT });
    return entries.sort((a, b) => a.createdAt - b.createdAt);
  }

  async #heads(perBacklog: number, prefix: string, pace: { concurrency: number }): Promise<BlockedEntry[]> {
    const [start, to] = [prefix || ' ', prefix + KEY_END];
    const scan = async (partition: string): Promise<BlockedEntry[]> => {
      const found: BlockedEntry[] = [];
      for (let from = start; ; ) {
        const { items, stoppedAt } = await this.#table.query({ index: 'parked', partition, from, to }, perBacklog);
        const entries = items.map(entryOf);
        const last = entries.at(-1)?.backlog;
        if (stoppedAt === undefined || last === undefined) return [...found, ...entries];
        // A backlog that begins in the middle of a page gets a page of its own.
        const whole = entries.filter(({ backlog }) => backlog !== last);
        found.push(...(whole.length > 0 ? whole : entries));
        from = whole.length > 0 ? last : last + KEY_END;
      }
    };
    return (await pMap(BLOCKED_PARTITIONS, scan, pace)).flat();
  }

  /** Of each backlog that `heads` has entries of, the one that will give up last: the newest, with the fewest failures. */
  async newest(heads: readonly BlockedEntry[]): Promise<BlockedEntry[]> {
    const places = new Map(heads.map((entry) => [entry.partition + entry.backlog, entry]));
    const lastIn = async ({ partition, backlog }: BlockedEntry): Promise<Item[]> => {
      const range = { index: 'parked', partition, from: backlog, to: backlog + KEY_END, descending: true } as const;
      return (await this.#table.query(range, 1)).items;
    };
    const entries = (await pMap(places.values(), lastIn, GENTLY)).flat().map(entryOf);
    entries.sort((a, b) => b.failures - a.failures || a.giveUpAt - b.giveUpAt);
    return [...new Map(entries.map((entry) => [entry.backlog, entry])).values()];
  }

  /** Deliveries whose message should have moved them on by `now`, oldest first. */
  overdue(now: number, limit: number, cursor: string | undefined): Promise<Page<Key>> {
    const to = sortableTime(now) + KEY_END;
    return listShards(this.#table, { index: 'parked', partitions: OVERDUE_PARTITIONS, to, limit, cursor });
  }
}

function entryOf({ pk, sk, parkedPk, parkedSk, failures }: Item): BlockedEntry {
  const parts = (parkedSk as string).split('#');
  const [, merchantUid = '', endpointUid = '', messageType = '', giveUpAt, createdAt, maxBatchSize] = parts.slice(
    0,
    -1,
  );
  const place = { pk, sk, partition: parkedPk as string, backlog: `${parts.slice(0, 4).join('#')}#` };
  return {
    ...place,
    merchantUid,
    endpointUid,
    messageType,
    failures: failures as number,
    giveUpAt: Number(giveUpAt),
    createdAt: Number(createdAt ?? 0),
    maxBatchSize: Number(maxBatchSize) || undefined,
  };
}
