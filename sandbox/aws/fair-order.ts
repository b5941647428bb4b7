import { Heap } from './heap.ts';

// The thresholds in "How Amazon SQS fair queues work", in the SQS developer guide.
const NOISY_SHARE = 0.1;
const NOISY_MIN_IN_FLIGHT = 30;
const QUIET_AFTER_MS = 5 * 60_000;
/** The guide says only "recent" processing time. Judging once a minute is a guess, on the slow side. */
const PROCESSING_WINDOW_MS = 60_000;

interface Ranked {
  readonly groupId?: string;
  readonly rank: number;
}

interface Tenant<T> {
  groupId: string | undefined;
  visible: Heap<T>;
  inFlight: number;
  lastInFlightAt: number;
}

/**
 * The visible messages of a queue, in the order in which a fair queue gives them out: quiet tenants' by rank, then
 * those of the noisy tenant with the fewest in flight. Messages without a group count as quiet.
 */
export class FairOrder<T extends Ranked> {
  size = 0;
  inFlight = 0;
  readonly #tenants = new Map<string | undefined, Tenant<T>>();
  readonly #quiet = new Heap<Tenant<T>>();
  readonly #noisy = new Heap<Tenant<T>>();
  readonly #processingMs = new Map<string | undefined, number>();
  #windowEndsAt = 0;

  add(message: T): void {
    const tenant = this.#tenantOf(message);
    tenant.visible.set(message, message.rank);
    this.size++;
    this.#file(tenant);
  }

  delete(message: T): void {
    const tenant = this.#tenantOf(message);
    if (tenant.visible.delete(message)) this.size--;
    this.#file(tenant);
  }

  next(now: number): T | undefined {
    if (now >= this.#windowEndsAt) this.#judgeProcessingTime(now);
    return (this.#quiet.first ?? this.#noisy.first)?.visible.first;
  }

  takeOff(message: T, now: number): void {
    const tenant = this.#tenantOf(message);
    tenant.inFlight++;
    tenant.lastInFlightAt = now;
    this.inFlight++;
    this.delete(message);
    if (tenant.inFlight >= NOISY_MIN_IN_FLIGHT && tenant.inFlight > NOISY_SHARE * this.inFlight) this.#flag(tenant);
  }

  land(message: T, processingMs: number, now: number): void {
    const tenant = this.#tenantOf(message);
    tenant.inFlight--;
    tenant.lastInFlightAt = now;
    this.inFlight--;
    this.#processingMs.set(tenant.groupId, (this.#processingMs.get(tenant.groupId) ?? 0) + processingMs);
    this.#file(tenant);
  }

  #judgeProcessingTime(now: number): void {
    const totalMs = [...this.#processingMs.values()].reduce((sum, ms) => sum + ms, 0);
    for (const tenant of this.#tenants.values()) {
      if (tenant.inFlight === 0 && now - tenant.lastInFlightAt >= QUIET_AFTER_MS) {
        this.#noisy.delete(tenant);
        this.#file(tenant);
      } else if ((this.#processingMs.get(tenant.groupId) ?? 0) > NOISY_SHARE * totalMs) this.#flag(tenant);
    }
    this.#processingMs.clear();
    this.#windowEndsAt = now + PROCESSING_WINDOW_MS;
  }

  #flag(tenant: Tenant<T>): void {
    if (tenant.groupId !== undefined && this.#quiet.delete(tenant)) this.#noisy.set(tenant, tenant.inFlight);
  }

  /** Puts a tenant in its place after a change. A noisy one stays so until its backlog is gone. */
  #file(tenant: Tenant<T>): void {
    const noisy = this.#noisy.delete(tenant);
    if (tenant.visible.size === 0) {
      this.#quiet.delete(tenant);
      if (tenant.inFlight === 0) this.#tenants.delete(tenant.groupId);
    } else if (noisy) this.#noisy.set(tenant, tenant.inFlight);
    else this.#quiet.set(tenant, tenant.visible.firstPriority);
  }

  #tenantOf({ groupId }: T): Tenant<T> {
    const tenant = this.#tenants.get(groupId) ?? { groupId, visible: new Heap<T>(), inFlight: 0, lastInFlightAt: 0 };
    this.#tenants.set(groupId, tenant);
    return tenant;
  }
}
