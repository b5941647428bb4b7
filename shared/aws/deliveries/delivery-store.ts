import { allEnded } from '../../all-ended.ts';
import { type Delivery, type DeliveryContent, eventOwnerUid, eventPrefix } from '../../domain/delivery/delivery.ts';
import type { DeliveryState } from '../../domain/delivery/state.ts';
import { loadBlob } from '../blobs.ts';
import type { Runtime } from '../runtime.ts';
import { type Item, type Key, Table } from '../table.ts';
import { DELIVERY_KEYS, deliveryKey, eventPartition, recordOf } from './delivery-item.ts';

/** A delivery as it was last read or written. Without a `state`, it is taken to have no item yet. */
export interface KnownDelivery extends DeliveryContent {
  readonly state?: DeliveryState | undefined;
  readonly revision?: string | undefined;
  readonly blobId?: string | undefined;
}

export interface StoredDelivery extends KnownDelivery {
  readonly state: DeliveryState;
}

/** How many to `load` in one go, which bounds the payloads that are in memory. */
export const LOAD_AT_ONCE = 50;

/** One item per delivery is the dedup key, the lock and the log. This reads them, and `DeliveryWriter` writes them. */
export class DeliveryStore {
  readonly #table: Table;

  constructor(runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  async get(merchantUid: string, id: string): Promise<StoredDelivery | undefined> {
    return (await this.load([deliveryKey(merchantUid, id)]))[0];
  }

  /** Those that have a record, as they are now, which an index entry may not have caught up with. */
  async load(keys: readonly Key[]): Promise<StoredDelivery[]> {
    return this.#stored(await this.#table.getMany(keys));
  }

  /** One receiver's deliveries of one event id, of any topic. */
  async ofEvent(of: Pick<Delivery, 'merchantUid' | 'storeUid' | 'eventId'>): Promise<StoredDelivery[]> {
    const partition = eventPartition(of.merchantUid, eventPrefix(eventOwnerUid(of), of.eventId));
    return this.#stored(await this.#table.all({ partition, ...DELIVERY_KEYS }));
  }

  /** What the table says of each, in order. Where it has a record, that record's content replaces the given one. */
  async refresh(contents: readonly DeliveryContent[]): Promise<KnownDelivery[]> {
    const items = new Map((await this.#table.getMany(contents.map(keyOf))).map((item) => [item.sk, item]));
    const known = contents.map(async ({ delivery, payload }): Promise<KnownDelivery> => {
      const item = items.get(delivery.id);
      if (!item) return { delivery, payload };
      const [stored] = await this.#stored([item]);
      return stored ?? { delivery, payload, state: JSON.parse(item.state as string), revision: item.rev as string };
    });
    return allEnded(known);
  }

  async #stored(items: readonly Item[]): Promise<StoredDelivery[]> {
    const stored = items.map(async (item) => {
      const record = recordOf(item);
      const version = { revision: item.rev as string, blobId: item.blobId as string | undefined };
      return record ? [{ ...record, ...version, payload: await loadBlob(this.#table, item) }] : [];
    });
    return (await allEnded(stored)).flat();
  }
}

export function keyOf({ delivery }: DeliveryContent): Key {
  return deliveryKey(delivery.merchantUid, delivery.id);
}
