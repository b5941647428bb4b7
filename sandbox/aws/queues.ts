import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { SQS_DELETED_NAME_SECONDS } from '../../shared/aws/limits.ts';
import { arnOf } from './account.ts';
import { AwsError } from './aws-error.ts';
import { Queue, type QueueDefinition } from './queue.ts';
import { DEFAULT_SETTINGS, type QueueSettings } from './queue-settings.ts';
import type { Table } from './store.ts';
import type { World } from './world.ts';

/** Well below the longest wait that a timer can hold. */
const LONGEST_NAP_MS = 3_600_000;

/** The account's queues, and waiting for their messages. */
export class Queues {
  readonly #world: World;
  readonly #definitions: Table<QueueDefinition>;
  readonly #bannedUntil: Table<number>;
  readonly #byArn = new Map<string, Queue>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(world: World) {
    this.#world = world;
    this.#definitions = world.store('queues');
    this.#bannedUntil = world.store('deleted-queues');
    for (const definition of this.#definitions.values()) this.#open(definition);
  }

  find(arn: string): Queue | undefined {
    return this.#byArn.get(arn);
  }

  named(name: string): Queue {
    const queue = this.find(arnOf('sqs', name));
    if (!queue) throw new AwsError('QueueDoesNotExist', `The queue ${name} does not exist.`);
    return queue;
  }

  names(): string[] {
    return this.#definitions.values().map(({ name }) => name);
  }

  create(name: string, settings: Partial<QueueSettings>): void {
    const existing = this.#definitions.get(name)?.settings;
    if (existing) {
      if (isDeepStrictEqual({ ...existing, ...settings }, existing)) return;
      throw new AwsError('QueueNameExists', `The queue ${name} already exists with other attributes.`);
    }
    const now = this.#world.clock.now();
    if (now < (this.#bannedUntil.get(name) ?? 0)) {
      const wait = `${SQS_DELETED_NAME_SECONDS} seconds`;
      throw new AwsError('QueueDeletedRecently', `The name ${name} cannot be used for ${wait} after its deletion.`);
    }
    this.#checkRedrive(name, settings);
    const definition = { name, createdAt: now, modifiedAt: now, settings: { ...DEFAULT_SETTINGS, ...settings } };
    this.#definitions.set(name, definition);
    this.#open(definition);
  }

  update(queue: Queue, changes: Partial<QueueSettings>): void {
    const { name, createdAt, settings } = queue.definition;
    this.#checkRedrive(name, changes);
    queue.definition = { name, createdAt, modifiedAt: this.#world.clock.now(), settings: { ...settings, ...changes } };
    this.#definitions.set(name, queue.definition);
  }

  delete(queue: Queue): void {
    const now = this.#world.clock.now();
    queue.purge();
    this.#byArn.delete(queue.arn);
    this.#definitions.delete(queue.definition.name);
    for (const [name, until] of this.#bannedUntil.entries()) if (until <= now) this.#bannedUntil.delete(name);
    this.#bannedUntil.set(queue.definition.name, now + SQS_DELETED_NAME_SECONDS * 1000);
  }

  /** Resolves once `count` messages are visible, the clock reaches `until`, or the signal is aborted. */
  async waitFor(arn: string, count: number, until: number, signal: AbortSignal): Promise<void> {
    for (;;) {
      const { visible = 0, nextDueAt = until } = this.find(arn)?.status() ?? {};
      const now = this.#world.clock.now();
      if (visible >= count || now >= until || signal.aborted) return;
      await this.#nap(arn, Math.min(until - now, nextDueAt - now, LONGEST_NAP_MS), signal);
    }
  }

  wake(): void {
    for (const arn of this.#changes.eventNames()) this.#changes.emit(arn);
  }

  #nap(arn: string, ms: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        this.#changes.off(arn, end);
        signal.removeEventListener('abort', end);
        resolve();
      };
      const timer = setTimeout(end, Math.max(ms, 1));
      this.#changes.on(arn, end);
      signal.addEventListener('abort', end);
    });
  }

  #open(definition: QueueDefinition): void {
    const queue = new Queue(definition, this.#world, {
      find: (arn) => this.find(arn),
      changed: (arn) => this.#changes.emit(arn),
    });
    this.#byArn.set(queue.arn, queue);
  }

  #checkRedrive(name: string, { RedrivePolicy }: Partial<QueueSettings>): void {
    const arn = RedrivePolicy?.deadLetterTargetArn;
    if (arn !== undefined && (!this.find(arn) || arn === arnOf('sqs', name))) {
      throw new AwsError('InvalidParameterValue', `The dead-letter target ${arn} is not another existing queue.`);
    }
  }
}
