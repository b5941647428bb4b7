import type { Catalog } from '../../domain/config/catalog.ts';
import type { DeliveryContent } from '../../domain/delivery/delivery.ts';
import { ERASURE_NOTICE_MS, type Erasable, erasableDelivery, erasableOutcome } from '../../domain/events/erasure.ts';
import type { Undelivered } from '../../domain/events/outcome.ts';
import type { ConfigReader } from '../config-reader.ts';
import type { KmsRuntime } from '../encryption/data-key.ts';
import { OutcomeStore, type Source } from '../events/outcome-store.ts';
import { Eraser } from './eraser.ts';
import { ErasureStore } from './erasure-store.ts';

/**
 * Keeps what an erasure covers from being sent or written back. A writer asks before it writes, and again afterwards. If
 * it has heard of no erasure by then, any erase job starts late enough to find what it wrote. The second question costs
 * a read only if the work was slow.
 */
export class ErasureGuard {
  #known: { readonly catalog: Catalog | Promise<Catalog>; readonly asOf: number } | undefined;

  /** `known` is a catalog that the caller has read, with a time at which it was current. */
  constructor(
    private readonly runtime: KmsRuntime,
    private readonly reader: ConfigReader,
    known?: { readonly catalog: Catalog; readonly asOf: number },
  ) {
    this.#known = known;
  }

  /** True also if the catalog cannot be read, so that this never keeps a call's result from being recorded. */
  mayCover(publishedAt: number): Promise<boolean> {
    return Promise.resolve(this.#catalog()).then(
      (catalog) => catalog.mayHaveErased(publishedAt),
      () => true,
    );
  }

  /** Erases a delivery if it is covered, and answers with whether it is. */
  eraseIfCovered(content: DeliveryContent): Promise<boolean> {
    return this.#eraseIfCovered(erasableDelivery(content), (eraser) => eraser.eraseDelivery(content.delivery));
  }

  /** Has `write` store an outcome, unless it is covered. The answer is then undefined. */
  async unlessCovered<Result>(
    result: Undelivered,
    { event }: Source,
    write: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const { topic, eventId, publishedAt } = result;
    const erase = async (eraser: Eraser): Promise<void> => {
      // A message that cannot be read has no merchant and no references, so nothing covers it.
      const partition = await new OutcomeStore(this.runtime).partitionOf({ ...result, eventId: eventId ?? '' });
      await eraser.eraseEvent({ partition, topic }, { since: publishedAt, until: publishedAt });
    };
    if (await this.#eraseIfCovered(erasableOutcome(result, event), erase)) return undefined;
    const written = await write();
    await this.#eraseIfCovered(erasableOutcome(result, event), erase);
    return written;
  }

  async #eraseIfCovered(subject: Erasable, erase: (eraser: Eraser) => Promise<void>): Promise<boolean> {
    const catalog = await this.#catalog();
    const isCovered = await new ErasureStore(this.runtime).covers(catalog, subject);
    if (isCovered) await erase(new Eraser(this.runtime, catalog.retention));
    return isCovered;
  }

  #catalog(): Catalog | Promise<Catalog> {
    const now = this.runtime.clock.now();
    if (!this.#known || now - this.#known.asOf > ERASURE_NOTICE_MS) {
      const read = this.reader.read({ merchantIds: [], asOf: now, withHealth: false });
      this.#known = { catalog: read.then(({ catalog }) => catalog), asOf: now };
    }
    return this.#known.catalog;
  }
}
