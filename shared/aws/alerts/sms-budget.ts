import { DAY_MS, isoTime } from '../../domain/time.ts';
import type { Runtime } from '../runtime.ts';
import { type Key, Table } from '../table.ts';
import { ttlAt } from '../table-schema.ts';

type Payer = 'merchant' | 'engineer';

/** Counts each UTC day's SMS. */
export class SmsBudget {
  readonly #table: Table;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  /** False if `ceiling` have been taken already. */
  async take(payer: Payer, ceiling: number): Promise<boolean> {
    if (ceiling <= 0) return false;
    const when = { expression: `attribute_not_exists(#${payer}) OR #${payer} < :ceiling`, values: { ceiling } };
    const set = { ttl: ttlAt(this.runtime.clock.now() + 2 * DAY_MS) };
    return (await this.#table.update(this.#key(), { set, add: { [payer]: 1 }, when })) !== undefined;
  }

  /** For an SMS that SNS refused, so that a bad number does not use up the cap. */
  async giveBack(payer: Payer): Promise<void> {
    await this.#table.update(this.#key(), {
      add: { [payer]: -1 },
      when: { expression: `#${payer} > :none`, values: { none: 0 } },
    });
  }

  async takenToday(): Promise<Record<Payer, number>> {
    const item = await this.#table.get(this.#key());
    return { merchant: Number(item?.merchant ?? 0), engineer: Number(item?.engineer ?? 0) };
  }

  #key(): Key {
    return { pk: `sms#${isoTime(this.runtime.clock.now()).slice(0, 10)}`, sk: '-' };
  }
}
