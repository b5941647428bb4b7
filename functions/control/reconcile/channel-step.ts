import { putEvents } from '../../../shared/aws/bus.ts';
import { CatalogStore } from '../../../shared/aws/catalog-store.ts';
import { deleteMapping, deleteQueue, deleteRule, type Inventory } from '../../../shared/aws/provisioned.ts';
import { Queues } from '../../../shared/aws/queues.ts';
import { canaryEntry } from '../../../shared/domain/bus-event.ts';
import { type Channel, lanesOf, queueName, type Route, ruleName } from '../../../shared/domain/channel.ts';
import { DEFAULT_CONCURRENCY } from '../../../shared/domain/lanes.ts';
import type { ControlRuntime } from '../runtime.ts';
import { Resources } from './resources.ts';
import { hasSettled, mayDelete, nextRoutes, type Surroundings } from './routes.ts';
import type { Wish } from './wishes.ts';

/**
 * Takes one channel as far as it can go now: queues, then mappings, then rules, and the reverse to remove it. The table
 * names a resource before it is made and until it is gone, so a step that dies halfway is finished by the next.
 */
export class ChannelStep {
  readonly #store: CatalogStore;
  readonly #resources: Resources;
  readonly #queues: readonly [string, ...string[]];

  constructor(
    private readonly runtime: ControlRuntime,
    private readonly inventory: Inventory,
    /** As last saved. */
    public channel: Channel,
  ) {
    this.#store = new CatalogStore(runtime);
    this.#resources = new Resources(runtime, inventory);
    const [first, ...others] = lanesOf(channel);
    this.#queues = [
      queueName(runtime.stack.name, channel, first),
      ...others.map((lane) => queueName(runtime.stack.name, channel, lane)),
    ];
  }

  /** Answers with the time since which it has been waiting for something, if it is. */
  async run(wish: Wish | undefined, around: Surroundings, inspect: boolean): Promise<number | undefined> {
    const { now } = around;
    if (this.channel.closingAt !== undefined) return this.#close(around);

    await this.#ensureQueues(wish, inspect);
    await this.save((channel) => ({
      ...channel,
      routes: nextRoutes(channel, wish, around),
      readyAt: channel.readyAt ?? now,
      unwantedAt: wish ? undefined : (channel.unwantedAt ?? now),
    }));
    for (const route of this.channel.routes) await this.#ensureRoute(route, around, inspect);

    if (!wish && this.channel.routes.length === 0 && (await this.#isEmpty())) {
      await this.save((channel) => ({ ...channel, closingAt: now, emptySince: now }));
    }
    const unsettled = this.channel.routes.filter((route) => !hasSettled(route, around));
    const times = [
      this.channel.unwantedAt ?? [],
      ...unsettled.map((route) => route.retiredAt ?? route.changedAt),
    ].flat();
    return times.length > 0 ? Math.max(...times) : undefined;
  }

  /** Edits what is stored, not the copy at hand, since a canary may have been recorded meanwhile. */
  async save(edit: (channel: Channel) => Channel): Promise<void> {
    if (JSON.stringify(edit(this.channel)) === JSON.stringify(this.channel)) return;
    const { after } = await this.#store.updateChannel(this.channel.id, (stored) => stored && edit(stored));
    this.channel = after ?? this.channel;
  }

  async #ensureQueues(wish: Wish | undefined, inspect: boolean): Promise<void> {
    for (const queue of this.#queues) await this.#resources.ensureQueue(queue, inspect);
    for (const lane of lanesOf(this.channel)) {
      const queue = queueName(this.runtime.stack.name, this.channel, lane);
      await this.#resources.ensureMapping(queue, lane, wish?.concurrency[lane], DEFAULT_CONCURRENCY[lane]);
    }
  }

  async #ensureRoute(route: Route, around: Surroundings, inspect: boolean): Promise<void> {
    const { stack } = this.runtime;
    const name = ruleName(stack.name, this.channel, route.topic);
    const others = (channel: Channel): Route[] => channel.routes.filter(({ topic }) => topic !== route.topic);
    if (mayDelete(this.channel, route, around)) {
      await this.save((channel) => ({ ...channel, ruleDeletedAt: around.now }));
      await deleteRule(this.runtime, name);
      return this.save((channel) => ({ ...channel, routes: others(channel) }));
    }

    let current = route;
    if (route.provenAt !== undefined) {
      const intact =
        this.#resources.ruleAgrees(name, route.pattern) &&
        (!inspect || (await this.#resources.targetAgrees(name, this.#queues[0])));
      if (intact) return;
      // Events for a broken rule are dropped, so the API must refuse them until a canary gets through again.
      this.runtime.log.warn('A rule had been changed or deleted, and is being restored', { rule: name });
      current = { ...route, changedAt: around.now, provenAt: undefined, activeAt: undefined };
      await this.save((channel) => ({ ...channel, routes: [current, ...others(channel)] }));
    }
    await this.#resources.putRule(name, current.pattern, this.#queues[0]);
    if (current.retiredAt !== undefined || around.now < (this.channel.ruleDeletedAt ?? 0) + around.settleMs) return;
    const [error] = await putEvents(this.runtime, [canaryEntry(stack.name, this.channel.id, current)]);
    if (error) throw error;
  }

  async #close({ now, settleMs }: Surroundings): Promise<number | undefined> {
    const { closingAt } = this.channel;
    const empty = await this.#isEmpty();
    await this.save((channel) => ({ ...channel, emptySince: empty ? (channel.emptySince ?? now) : undefined }));
    if (!empty) await this.#ensureQueues(undefined, false);
    if (now < (this.channel.emptySince ?? now) + settleMs || !empty) return closingAt;

    for (const queue of this.#queues) {
      for (const mapping of this.inventory.mappings.get(queue) ?? []) await deleteMapping(this.runtime, mapping);
      await deleteQueue(this.runtime, queue);
    }
    await this.#store.updateChannel(this.channel.id, () => undefined);
    return undefined;
  }

  async #isEmpty(): Promise<boolean> {
    const backlogs = await Promise.all(this.#queues.map((queue) => new Queues(this.runtime).backlog(queue)));
    return backlogs.every((backlog) => !backlog || backlog.waiting + backlog.inFlight + backlog.delayed === 0);
  }
}
