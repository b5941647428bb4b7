import { type Endpoint, subscribes } from '../domain/config/endpoint.ts';
import { idOf, newIdentity, type Tombstone } from '../domain/config/identity.ts';
import type { Merchant } from '../domain/config/merchant.ts';
import { nameMatcher } from '../domain/name-search.ts';
import { type Changed, Documents, documentItem, documentOf } from './documents.ts';
import type { Runtime } from './runtime.ts';
import { listShards, loadItems, type Page } from './sharded-list.ts';
import { type Item, type Key, Table } from './table.ts';

const LIST_PARTITION = 'merchants';
/** An index holds a fixed set of attributes. A merchant has no other use for this one. */
const PARTNERS_ATTRIBUTE = 'endpointId';

export function merchantKey(merchantId: string): Key {
  return { pk: `merchant#${merchantId}`, sk: '-' };
}

export interface MerchantQuery {
  readonly limit: number;
  readonly cursor?: string | undefined;
  /** Part of the id or the name. */
  readonly search?: string | undefined;
  readonly tier?: Merchant['tier'] | undefined;
  readonly ids?: readonly string[] | undefined;
  /** A message type that one of its endpoints takes. */
  readonly subscribesTo?: string | undefined;
  /** Only the stores of this partner. */
  readonly partnerUid?: string | undefined;
}

export class MerchantStore {
  readonly #table: Table;
  readonly #documents: Documents;

  constructor(runtime: Runtime) {
    this.#table = new Table(runtime);
    this.#documents = new Documents(runtime);
  }

  get(merchantId: string): Promise<Merchant | undefined> {
    return this.#documents.get(merchantKey(merchantId));
  }

  async getMany(merchantIds: readonly string[]): Promise<Merchant[]> {
    return (await this.#table.getMany(merchantIds.map(merchantKey))).map(documentOf<Merchant>);
  }

  /** Those of the ids that a merchant has. */
  async existing(merchantIds: readonly string[]): Promise<string[]> {
    return (await this.#table.getMany(merchantIds.map(merchantKey), ['listSk'])).map(({ listSk }) => listSk as string);
  }

  /** Leaves a tombstone for the merchant or the endpoints that `edit` removes, before it removes them. */
  update(
    merchantId: string,
    edit: (current: Merchant | undefined) => Promise<Merchant | undefined> | Merchant | undefined,
  ): Promise<Changed<Merchant>> {
    const change = async (current: Merchant | undefined): Promise<Merchant | undefined> => {
      const next = await edit(current);
      const removed = (current?.endpoints ?? []).filter(({ uid }) => !next?.endpoints.some((kept) => kept.uid === uid));
      await this.#table.putMany([
        ...removed.map((endpoint) => tombstoneItem(tombstoneKey(merchantId, endpoint.id), endpoint)),
        ...(current && !next ? [tombstoneItem(tombstoneKey(merchantId), current)] : []),
      ]);
      return next;
    };
    return this.#documents.update(merchantKey(merchantId), change, ({ id, name, tier, partners }) => ({
      listPk: LIST_PARTITION,
      listSk: id,
      label: name?.toLowerCase(),
      status: tier,
      [PARTNERS_ATTRIBUTE]: partners,
    }));
  }

  /** Notes the first delivery to each of these endpoints, unless it has been given another URL since. */
  async noteReached(merchantUid: string, reached: readonly { uid: string; url?: string | undefined }[]): Promise<void> {
    const isFirst = ({ uid, url, wasReached }: Endpoint): boolean =>
      !wasReached && reached.some((each) => each.uid === uid && (each.url ?? url) === url);
    await this.update(idOf(merchantUid), (merchant) => {
      if (merchant?.uid !== merchantUid || !merchant.endpoints.some(isFirst)) return merchant;
      return {
        ...merchant,
        endpoints: merchant.endpoints.map((each) => (isFirst(each) ? { ...each, wasReached: true } : each)),
      };
    });
  }

  /** Of the last merchant, or of the last of its endpoints, that was deleted under this id. */
  async tombstone(merchantId: string, endpointId?: string): Promise<Tombstone | undefined> {
    return (await this.#table.getMany([tombstoneKey(merchantId, endpointId)])).map(documentOf<Tombstone>)[0];
  }

  /** For a merchant that was deleted without a tombstone. A later one stays as it is. */
  async noteDeleted(merchant: Tombstone): Promise<void> {
    await this.#table.create(tombstoneItem(tombstoneKey(idOf(merchant.uid)), merchant));
  }

  /** Where events go that belong to no existing merchant: to the id's last owner, or else to its first, yet to come. */
  async absentUid(merchantId: string): Promise<string> {
    return ((await this.tombstone(merchantId)) ?? newIdentity(merchantId, undefined)).uid;
  }

  /** By id. */
  async list({ limit, cursor, search, tier, ids, subscribesTo, partnerUid }: MerchantQuery): Promise<Page<Merchant>> {
    const matches = nameMatcher(search);
    const keep = ({ listSk, label, status, [PARTNERS_ATTRIBUTE]: partners = [] }: Item): boolean =>
      matches(listSk as string, label as string | undefined) &&
      (tier === undefined || status === tier) &&
      (partnerUid === undefined || (partners as string[]).includes(partnerUid));
    const page = await (ids
      ? this.#withIds(ids, { limit, cursor }, keep)
      : listShards(this.#table, { index: 'list', partitions: [LIST_PARTITION], limit, cursor, keep }));
    const merchants = (ids ? page.items : await loadItems(this.#table, page.items)).map(documentOf<Merchant>);
    const isWanted = ({ endpoints }: Merchant): boolean =>
      subscribesTo === undefined || endpoints.some((endpoint) => subscribes(endpoint, subscribesTo));
    return { items: merchants.filter(isWanted), cursor: page.cursor };
  }

  async count(): Promise<number> {
    let count = 0;
    for await (const { length } of this.#table.pages({ index: 'list', partition: LIST_PARTITION })) count += length;
    return count;
  }

  async #withIds(
    ids: readonly string[],
    { limit, cursor = '' }: MerchantQuery,
    keep: (item: Item) => boolean,
  ): Promise<Page<Item>> {
    const rest = [...new Set(ids)].filter((id) => id > cursor).sort();
    const items = await loadItems(this.#table, rest.slice(0, limit).map(merchantKey));
    return { items: items.filter(keep), cursor: rest.length > limit ? rest[limit - 1] : undefined };
  }
}

function tombstoneKey(merchantId: string, endpointId?: string): Key {
  return { pk: `deleted#${merchantId}`, sk: endpointId === undefined ? 'merchant' : `endpoint#${endpointId}` };
}

function tombstoneItem(key: Key, { uid, version }: Tombstone): Item {
  return documentItem(key, { uid, version });
}
