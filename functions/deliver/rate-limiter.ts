import type { Runtime } from '../../shared/aws/runtime.ts';
import { type Change, type Key, Table } from '../../shared/aws/table.ts';
import { ttlAt } from '../../shared/aws/table-schema.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../shared/domain/time.ts';

const SLICE_MS = 20;
const SLICES_PER_SECOND = SECOND_MS / SLICE_MS;
/** The gate looks back this far, which covers any one second however it is cut. */
const WINDOW_MS = SECOND_MS + SLICE_MS;
/** SQS delays in whole seconds, so a job often comes a moment before there is room. A longer wait goes to the queue. */
const MAX_PAUSE_MS = 200;

/**
 * One endpoint's rate limit, held across workers by two atomic counters. Booking spreads a backlog over the future, so
 * that each job comes back about when there is room for it. The gate then holds the limit however they come back.
 */
export class RateLimiter {
  readonly #table: Table;

  constructor(
    private readonly runtime: Runtime,
    private readonly endpointKey: string,
    private readonly perSecond: number,
  ) {
    this.#table = new Table(runtime);
  }

  /**
   * When each of `count` jobs should come to the gate, or no times if it is booked for `aheadMs` already. With no
   * backlog, a second's worth may come at once.
   */
  async book(count: number, aheadMs: number): Promise<number[]> {
    const key = { pk: `booked#${this.endpointKey}`, sk: String(this.perSecond) };
    const gapMs = WINDOW_MS / this.perSecond;
    const lengthMs = Math.ceil(count * gapMs);
    while (count > 0) {
      // A read first, because a refused write still counts against the key.
      const until = ((await this.#table.get(key))?.until as number | undefined) ?? 0;
      const now = this.runtime.clock.now();
      const values = { now, horizon: now + aheadMs };
      if (until > values.horizon) break;
      const ttl = ttlAt(now + DAY_MS);
      const change: Change =
        until >= now
          ? { set: { ttl }, add: { until: lengthMs }, when: { expression: '#until BETWEEN :now AND :horizon', values } }
          : {
              set: { ttl, until: now + lengthMs },
              when: { expression: 'attribute_not_exists(#until) OR #until < :now', values },
            };
      const booked = await this.#table.update(key, { ...change, returning: 'ALL_NEW' });
      if (!booked) continue;
      const start = (booked.until as number) - lengthMs;
      return Array.from({ length: count }, (_, index) => Math.floor(start + (index + 1) * gapMs - WINDOW_MS));
    }
    return [];
  }

  /** How many of `count` calls may be made now. They are counted as made. */
  async pass(count: number): Promise<number> {
    if (count === 0) return 0;
    const { passed, roomInMs } = await this.#take(count);
    if (passed > 0 || roomInMs > MAX_PAUSE_MS) return passed;
    await this.runtime.clock.sleep(roomInMs);
    return (await this.#take(count)).passed;
  }

  /** Counts first and looks second, so that two workers can never both take the last place. */
  async #take(count: number): Promise<{ passed: number; roomInMs: number }> {
    const now = this.runtime.clock.now();
    const second = Math.floor(now / SECOND_MS);
    const slice = Math.floor((now % SECOND_MS) / SLICE_MS);
    const key = this.#secondKey(second);
    const [current = {}, previous] = await Promise.all([
      this.#table.update(key, {
        set: { ttl: ttlAt(now + MINUTE_MS) },
        add: { [`s${slice}`]: count },
        returning: 'ALL_NEW',
      }),
      this.#table.get(this.#secondKey(second - 1)),
    ]);
    const slicesOf = (item: Record<string, unknown> = {}): number[] =>
      Array.from({ length: SLICES_PER_SECOND }, (_, index) => (item[`s${index}`] as number | undefined) ?? 0);
    const window = [...slicesOf(previous).slice(slice), ...slicesOf(current)];

    let excess = window.reduce((sum, calls) => sum + calls) - this.perSecond;
    const refused = Math.min(Math.max(excess, 0), count);
    if (refused > 0) await this.#table.update(key, { add: { [`s${slice}`]: -refused } });
    let slicesToWait = 0;
    while (excess > 0 && slicesToWait < window.length) excess -= window[slicesToWait++] ?? 0;
    return { passed: count - refused, roomInMs: slicesToWait * SLICE_MS };
  }

  #secondKey(second: number): Key {
    return { pk: `calls#${this.endpointKey}#${second}`, sk: '-' };
  }
}
