import { HEALTHY, type Health } from '../domain/health/health.ts';
import { isRemembered } from '../domain/health/speed.ts';
import { DAY_MS } from '../domain/time.ts';
import { Documents, documentOf } from './documents.ts';
import type { Runtime } from './runtime.ts';
import { type Key, Table } from './table.ts';
import { ttlAt } from './table-schema.ts';

const TROUBLED_PARTITION = 'troubled';

export function healthKey(merchantId: string): Key {
  return { pk: `health#${merchantId}`, sk: '-' };
}

export class HealthStore {
  readonly #table: Table;
  readonly #documents: Documents;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
    this.#documents = new Documents(runtime);
  }

  async get(merchantId: string): Promise<Health> {
    return (await this.#documents.get<Health>(healthKey(merchantId))) ?? HEALTHY;
  }

  /** Only of merchants that have any entry. */
  async getMany(merchantIds: readonly string[]): Promise<Map<string, Health>> {
    const items = await this.#table.getMany(merchantIds.map(healthKey));
    return new Map(items.map((item) => [item.openSk as string, documentOf<Health>(item)]));
  }

  /** The merchants that have any entry, from an index that may lag. */
  async troubled(): Promise<string[]> {
    return (await this.#table.all({ index: 'open', partition: TROUBLED_PARTITION })).map(
      ({ openSk }) => openSk as string,
    );
  }

  /** `edit` returns its argument to write nothing. */
  async update(merchantId: string, edit: (current: Health) => Health): Promise<{ before: Health; after: Health }> {
    const { before = HEALTHY, after = HEALTHY } = await this.#documents.update<Health>(
      healthKey(merchantId),
      (stored) => {
        const current = stored ?? HEALTHY;
        const next = edit(current);
        return next === current ? stored : this.#tidied(next);
      },
      ({ endpoints }) => ({
        openPk: TROUBLED_PARTITION,
        openSk: merchantId,
        // The tick reads every troubled merchant, so one that has had no traffic since is let go. A 410 stands.
        ttl: endpoints.some(({ disabledAt }) => disabledAt !== undefined)
          ? undefined
          : ttlAt(this.runtime.clock.now() + (endpoints.length > 0 ? 30 : 1) * DAY_MS),
      }),
    );
    return { before, after };
  }

  #tidied({ endpoints, speeds, writes }: Health): Health | undefined {
    const now = this.runtime.clock.now();
    const second = Math.floor(now / 1000);
    const remembered = speeds.filter((speed) => isRemembered(speed, now));
    if (endpoints.length + remembered.length === 0) return undefined;
    return {
      endpoints,
      speeds: remembered,
      writes: { second, count: writes?.second === second ? writes.count + 1 : 1 },
    };
  }
}
