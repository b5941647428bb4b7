import { randomUUID } from 'node:crypto';
import { parsePlain, stringifyPlain } from '../domain/json/plain.ts';
import { backOff } from './backoff.ts';
import type { Runtime } from './runtime.ts';
import { type Condition, type Item, type Key, Table } from './table.ts';

const MAX_TRIES = 16;

export class ContentionError extends Error {
  override readonly name = 'ContentionError';

  constructor({ pk, sk }: Key) {
    super(`${pk} ${sk} was changed by others ${MAX_TRIES} times in a row`);
  }
}

export interface Changed<Doc> {
  readonly before: Doc | undefined;
  readonly after: Doc | undefined;
}

/** An item that holds one document, as JSON text: DynamoDB's own maps keep neither key order nor number spelling. */
export function documentItem(key: Key, doc: unknown, attributes?: Readonly<Record<string, unknown>>): Item {
  return { ...attributes, ...key, doc: stringifyPlain(doc), rev: randomUUID() };
}

export function documentOf<Doc>(item: Item): Doc {
  return parsePlain(item.doc as string) as Doc;
}

/** Documents that several writers change, under optimistic locking. */
export class Documents {
  readonly #table: Table;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  async get<Doc>(key: Key): Promise<Doc | undefined> {
    const item = await this.#table.get(key);
    return item && documentOf<Doc>(item);
  }

  /**
   * Reads, changes and writes, and starts again if another writer came between, so `change` may run more than once.
   * It returns its argument to write nothing and undefined to delete. `attributesOf` gives index keys or a time to live.
   */
  async update<Doc>(
    key: Key,
    change: (current: Doc | undefined) => Doc | undefined | Promise<Doc | undefined>,
    attributesOf?: (doc: Doc) => Readonly<Record<string, unknown>>,
  ): Promise<Changed<Doc>> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const item = await this.#table.get(key);
      const before = item && documentOf<Doc>(item);
      const after = await change(before);
      if (after === before) return { before, after };
      const next = after === undefined ? undefined : documentItem(key, after, attributesOf?.(after));
      const when = this.#unchangedSince(item, next);
      if (await (next ? this.#table.put(next, when) : this.#table.delete(key, when))) return { before, after };
      await backOff(this.runtime, tries);
    }
    throw new ContentionError(key);
  }

  /** Also holds for the write's own revision, which the SDK meets when it repeats a call whose answer was lost. */
  #unchangedSince(item: Item | undefined, next: Item | undefined): Condition {
    const read = item ? '#rev = :read' : 'attribute_not_exists(#pk) OR #ttl <= :nowSeconds';
    return {
      expression: next ? `${read} OR #rev = :written` : `${read} OR attribute_not_exists(#pk)`,
      values: { read: item?.rev, written: next?.rev, nowSeconds: this.runtime.clock.now() / 1000 },
    };
  }
}
