/** Each call holds a socket, and Lambda has 1,024 file descriptors. */
export const MAX_UNDER_WAY = 250;
/** Each item of a batch takes two writes, and an invocation must have the processor time for all of them. */
const MAX_ITEMS_UNDER_WAY = 1000;

/** The deliveries that one invocation has under way, from before their claim until their result is known. */
export class Workload {
  #underWay = 0;
  #items = 0;
  readonly #byMerchant = new Map<string, number>();
  /** Oldest first. The times are `performance.now()`. */
  readonly #openCalls = new Set<{ readonly startedAt: number }>();

  get underWay(): number {
    return this.#underWay;
  }

  /** Those that wait for AWS or for the processor, and not for a merchant. */
  get notCalling(): number {
    return this.#underWay - this.#openCalls.size;
  }

  /** 0 if no call is open. */
  get longestOpenMs(): number {
    const [oldest] = this.#openCalls;
    return oldest ? performance.now() - oldest.startedAt : 0;
  }

  /** A copy. */
  byMerchant(): ReadonlyMap<string, number> {
    return new Map(this.#byMerchant);
  }

  /** Counts a delivery while `work` runs, which is told whether there is room for its call. */
  async delivering(merchantId: string, work: (hasRoom: boolean) => Promise<void>): Promise<void> {
    this.#count(merchantId, 1);
    await work(this.#underWay <= MAX_UNDER_WAY).finally(() => this.#count(merchantId, -1));
  }

  /** Counts the items of a batch while `work` runs, which is told whether there is room for them. */
  async batching(items: number, work: (hasRoom: boolean) => Promise<void>): Promise<void> {
    if (this.#items + items > MAX_ITEMS_UNDER_WAY) return work(false);
    this.#items += items;
    await work(true).finally(() => {
      this.#items -= items;
    });
  }

  calling<Result>(call: () => Promise<Result>): Promise<Result> {
    const open = { startedAt: performance.now() };
    this.#openCalls.add(open);
    return call().finally(() => this.#openCalls.delete(open));
  }

  #count(merchantId: string, change: 1 | -1): void {
    this.#underWay += change;
    const count = (this.#byMerchant.get(merchantId) ?? 0) + change;
    if (count > 0) this.#byMerchant.set(merchantId, count);
    else this.#byMerchant.delete(merchantId);
  }
}
