import pMap from 'p-map';
import { chunks } from '../../chunks.ts';
import { eventPrefixOf, isDeliveryId } from '../../domain/delivery/delivery.ts';
import { holdsValue, searchText } from '../../domain/events/search-values.ts';
import { JsonError, parseJson } from '../../domain/json/exact-json.ts';
import { SECOND_MS } from '../../domain/time.ts';
import { eventPartition, type ItemSet, partitionsOf, timeRange } from '../deliveries/delivery-item.ts';
import { followLinks } from '../deliveries/partner-links.ts';
import { DYNAMO_BATCH_GET_KEYS } from '../limits.ts';
import type { Runtime } from '../runtime.ts';
import { loadItems, type Page, readShards, type ShardedRange } from '../sharded-list.ts';
import { type Item, Table } from '../table.ts';
import { EventLog, type EventQuery, type ListedEvent } from './event-log.ts';
import {
  type EventPart,
  fitsFilter,
  type LoggedEvent,
  outcomeOfEntry,
  partOf,
  publishedAtOf,
  referencesOfPart,
  subjectOfPart,
} from './event-part.ts';
import { positionOf } from './reference-index.ts';

export interface SearchQuery extends EventQuery {
  /** From `searchText`. */
  readonly value: string;
}

export interface SearchPage extends Page<ListedEvent> {
  /** How much of the log has been searched, by time, from 0 to 1. */
  readonly progress: number;
  /** The time of publishing down to which it has been searched, while there is more. */
  readonly searchedBackTo?: number | undefined;
}

/** Where a search of a merchant's log stands. */
interface Place {
  /** Of the last part that it has looked at. */
  readonly position: string;
  /** The times between which the log lies. */
  readonly span: readonly [oldest: number, newest: number];
  /** The first page gave all events that a key leads to, however old. */
  readonly gaveKeyed: boolean;
}

/** With 16 partitions each of deliveries and of outcomes, a page looks at 4,096 items at most. */
const ENTRIES_PER_PARTITION = 128;
/** Ends a page of large events early. */
const PAGE_MS = 3 * SECOND_MS;
const READ_AT_ONCE = { concurrency: 16 };

/** Across merchants, only the index of references is asked. Within one, all data is read, a page at a time. */
export async function searchEvents(runtime: Runtime, query: SearchQuery): Promise<SearchPage> {
  if (query.merchantUid !== undefined) return new MerchantSearch(runtime, query.merchantUid, query).page();
  const page = await new EventLog(runtime).list({ ...query, reference: query.value });
  const searchedBackTo = page.cursor === undefined ? undefined : publishedAtOf({ position: page.cursor });
  return { ...page, progress: page.cursor === undefined ? 1 : 0, searchedBackTo };
}

/**
 * An event is *keyed* if the value is its id, a delivery's id or a reference, since a key then leads to it. Such an event
 * is listed at its first keyed part, and any other at the first part whose data holds the value.
 */
class MerchantSearch {
  readonly #table: Table;
  readonly #log: EventLog;
  readonly #range: Omit<ShardedRange, 'limit'>;

  constructor(
    private readonly runtime: Runtime,
    private readonly merchantUid: string,
    private readonly query: SearchQuery,
  ) {
    this.#table = new Table(runtime);
    this.#log = new EventLog(runtime);
    const { outcome, sentOnly } = query;
    const sets: ItemSet[] = sentOnly ? ['all'] : outcome && outcome !== 'routed' ? ['outcomes'] : ['all', 'outcomes'];
    const partitions = sets.flatMap((set) => partitionsOf(set, merchantUid));
    this.#range = { index: 'list', partitions, ...timeRange(merchantUid, query) };
  }

  async page(): Promise<SearchPage> {
    const { cursor, limit } = this.query;
    const from = cursor === undefined ? undefined : readPlace(cursor);
    const { items, position, newest } = await this.#scan(from);
    if (position === undefined) return { items, progress: 1 };

    // The rest of a long log takes many pages, and nobody should wait for those to get what a key leads to.
    const keyed = from ? undefined : await this.#keyedBefore(position, limit - items.length);
    const place = from
      ? { ...from, position }
      : { position, span: [await this.#oldest(), newest] as const, gaveKeyed: keyed !== undefined };
    const [oldest, latest] = place.span;
    const searchedBackTo = publishedAtOf(place);
    const progress = Math.min(Math.max((latest - searchedBackTo) / (latest - oldest + 1), 0), 0.999);
    return { items: [...items, ...(keyed ?? [])], cursor: writePlace(place), progress, searchedBackTo };
  }

  /** The next stretch of the log. Without a `position`, it was the last. */
  async #scan(
    from: Place | undefined,
  ): Promise<{ items: ListedEvent[]; position?: string | undefined; newest: number }> {
    const { clock } = this.runtime;
    const { limit, outcome, messageType } = this.query;
    const deadline = clock.now() + PAGE_MS;
    const cursor = from && `${this.merchantUid}#${from.position}`;
    const read = await readShards(this.#table, { ...this.#range, descending: true, cursor }, ENTRIES_PER_PARTITION);
    const newest = read.items[0] ? publishedAtOf({ position: positionOf(read.items[0]) }) : clock.now();
    const entries = read.items.filter(
      (entry) =>
        (messageType ?? entry.messageType) === entry.messageType &&
        (outcome === undefined || outcomeOfEntry(entry) === outcome),
    );

    const items: ListedEvent[] = [];
    for (const group of chunks(entries, { count: DYNAMO_BATCH_GET_KEYS })) {
      for (const part of await this.#matching(await followLinks(this.#table, await loadItems(this.#table, group)))) {
        // A partner's delivery is read through the log that is being searched, which may be its store's.
        const partition = part.outcome === 'routed' ? this.#partitionOf(part.delivery.id) : part.key.pk;
        const event = await this.#listedAt(part, partition, from?.gaveKeyed ?? false);
        if (event) items.push({ event, listedAt: publishedAtOf(part), partition });
        if (items.length >= limit || clock.now() > deadline) return { items, position: part.position, newest };
      }
      if (clock.now() > deadline) return { items, position: positionOf(group.at(-1) as Item), newest };
    }
    return { items, position: read.cursor?.slice(this.merchantUid.length + 1), newest };
  }

  async #matching(items: readonly Item[]): Promise<EventPart[]> {
    const matching = async (item: Item): Promise<EventPart[]> => {
      const part = partOf(item);
      if (!part || this.query.visible?.(part) === false) return [];
      return this.#isKeyed(part) || (await this.#holdsValue(part, item)) ? [part] : [];
    };
    return (await pMap(items, matching, READ_AT_ONCE)).flat();
  }

  /** The event of a part that matches, if this is the part at which it is listed. */
  async #listedAt(part: EventPart, partition: string, skipsKeyed: boolean): Promise<LoggedEvent | undefined> {
    const isIt = ({ key }: EventPart): boolean => key.sk === part.key.sk;
    const event = (await this.#log.eventsIn(partition, this.query, part)).find((each) => each.some(isIt));
    const keyed = event?.find((each) => this.#isKeyed(each));
    if (!event || keyed) return keyed && isIt(keyed) && !skipsKeyed ? event : undefined;
    for (const earlier of event.slice(0, event.findIndex(isIt))) if (await this.#holdsValue(earlier)) return undefined;
    return event;
  }

  #partitionOf(deliveryId: string): string {
    return eventPartition(this.merchantUid, eventPrefixOf(deliveryId));
  }

  #isKeyed(part: EventPart): boolean {
    const { value } = this.query;
    const keys = [subjectOfPart(part).eventId, ...referencesOfPart(part, this.query)];
    return (
      fitsFilter(part, this.query) &&
      (keys.includes(value) || (part.outcome === 'routed' && part.delivery.id === value))
    );
  }

  async #holdsValue(part: EventPart, item?: Item): Promise<boolean> {
    const { value, sentOnly } = this.query;
    if (!fitsFilter(part, this.query)) return false;
    if (searchText(subjectOfPart(part).eventId) === value) return true;
    const { source, data } = (await this.#log.contentOf(part, item)) ?? {};
    return [...new Set(sentOnly ? [data] : [source, data])].some(
      (text) => text !== undefined && textHolds(text, value),
    );
  }

  /** All keyed events that are listed beyond `position`, newest first. Undefined if there are more than `room`. */
  async #keyedBefore(position: string, room: number): Promise<ListedEvent[] | undefined> {
    const { merchantUid, query } = this;
    const { value, since = 0 } = query;
    if (room <= 0) return undefined;
    const partitions = await this.#log.partitionsOf(merchantUid, value);
    if (partitions.length > room + 1) return undefined;
    if (isDeliveryId(value)) partitions.push(this.#partitionOf(value));
    const eventsIn = async (partition: string): Promise<Omit<ListedEvent, 'listedAt'>[]> =>
      (await this.#log.eventsIn(partition, query)).map((event) => ({ event, partition }));
    const [referenced, byId] = await Promise.all([
      this.#log.list({ ...query, reference: value, cursor: position, limit: room + 1 }),
      pMap(partitions, eventsIn, READ_AT_ONCE),
    ]);
    const found = new Map<string, ListedEvent>();
    for (const { event, partition } of [...referenced.items, ...byId.flat()]) {
      const part = event.find((each) => this.#isKeyed(each));
      if (part && part.position < position && publishedAtOf(part) >= since) {
        found.set(part.position, { event, listedAt: publishedAtOf(part), partition });
      }
    }
    if (referenced.cursor !== undefined || found.size > room) return undefined;
    return [...found.values()].sort((a, b) => b.listedAt - a.listedAt);
  }

  async #oldest(): Promise<number> {
    const { items, cursor } = await readShards(this.#table, this.#range, 1);
    const sortKey = cursor ?? (items[0]?.listSk as string | undefined);
    return Number(sortKey?.split('#')[1] ?? 0);
  }
}

/** A message that could not be read is kept as it came, and holds no values. */
function textHolds(text: string, value: string): boolean {
  try {
    return holdsValue(parseJson(text), (found) => found === value);
  } catch (error) {
    if (error instanceof JsonError) return false;
    throw error;
  }
}

function writePlace({ position, span, gaveKeyed }: Place): string {
  return [position, ...span, Number(gaveKeyed)].join('/');
}

function readPlace(cursor: string): Place {
  const [position = '', oldest, newest, gaveKeyed] = cursor.split('/');
  return { position, span: [Number(oldest) || 0, Number(newest) || 0], gaveKeyed: gaveKeyed === '1' };
}
