import { type Channel, type ChannelKind, lanesOf, queueName } from '../queues/channel.ts';
import type { Lane } from '../queues/lanes.ts';
import { type Converter, isInAudience } from './applied-rule.ts';
import type { MessageType, Span } from './message-type.ts';
import { unmatchedPatterns } from './names.ts';
import { type Retention, retentionOf } from './retention.ts';
import type { Settings } from './settings.ts';

export type TypeStatus = 'provisioning' | 'active' | 'draining' | 'failed';

export interface CatalogContent {
  readonly types: readonly MessageType[];
  /** The versions that ended spans name, where these are not the type's current one. */
  readonly formerVersions: readonly Converter[];
  readonly channels: readonly Channel[];
  /** Merchants that are key accounts or lately were. The merchant's own `tier` decides. */
  readonly accounts: readonly { readonly merchantId: string; readonly touchedAt: number }[];
  readonly settings: Settings;
  readonly shortestDedupDays?: number | undefined;
  /** No erasure covers an event that was published after this. */
  readonly erasedUntil?: number | undefined;
}

/** An API instance may accept for a topic a little after its last type has gone. Those events are still delivered. */
const LATE_ACCEPT_MS = 10_000;
/** Between the clocks of SQS and of Lambda. */
const SKEW_MS = 1000;

/** Everything that is configured for the platform as a whole, indexed for the questions asked of it. */
export class Catalog {
  readonly #types: Map<string, MessageType>;
  readonly #spansByTopic = new Map<string, { type: MessageType; span: Span }[]>();
  readonly #openChannels = new Map<string, Channel>();
  readonly #queues = new Map<string, { channel: Channel; lane: Lane }>();

  constructor(
    readonly stackName: string,
    readonly content: CatalogContent,
  ) {
    this.#types = new Map(content.types.map((type) => [type.name, type]));
    for (const type of content.types) {
      for (const span of type.spans) {
        this.#spansByTopic.set(span.topic, [...(this.#spansByTopic.get(span.topic) ?? []), { type, span }]);
      }
    }
    for (const channel of content.channels) {
      if (channel.closingAt === undefined) this.#openChannels.set(`${channel.kind}#${channel.owner}`, channel);
      for (const lane of lanesOf(channel)) this.#queues.set(queueName(stackName, channel, lane), { channel, lane });
    }
  }

  get settings(): Settings {
    return this.content.settings;
  }

  get retention(): Retention {
    return retentionOf(this.settings.retention, this.content.shortestDedupDays);
  }

  /** Whether any erasure can cover an event that was published at this time. */
  mayHaveErased(publishedAt: number): boolean {
    return publishedAt <= (this.content.erasedUntil ?? -Infinity);
  }

  /** Deleted types too. */
  type(name: string): MessageType | undefined {
    return this.#types.get(name);
  }

  channel(kind: ChannelKind, owner: string): Channel | undefined {
    return this.#openChannels.get(`${kind}#${owner}`);
  }

  /** Whose queue this is. Undefined for the queues made at deploy time. */
  queue(name: string): { channel: Channel; lane: Lane } | undefined {
    return this.#queues.get(name);
  }

  /** Undefined once a deleted type has drained: it is gone. */
  statusOf(type: MessageType): { status: TypeStatus; reason?: string } | undefined {
    if (type.deletedAt !== undefined) {
      const draining = this.content.channels.some(({ kind, owner }) => kind === 'type' && owner === type.name);
      return draining ? { status: 'draining' } : undefined;
    }
    if (this.activeSince(type.name, type.definition.topic) !== undefined) return { status: 'active' };
    const reason = this.channel('type', type.name)?.failure;
    return reason === undefined ? { status: 'provisioning' } : { status: 'failed', reason };
  }

  /** Of a merchant whose tier is `key`. */
  channelStatusOf(merchantId: string): { status: Exclude<TypeStatus, 'draining'>; reason?: string } {
    const channel = this.channel('account', merchantId);
    if (channel?.rules[0]?.activeAt !== undefined) return { status: 'active' };
    return channel?.failure === undefined ? { status: 'provisioning' } : { status: 'failed', reason: channel.failure };
  }

  /** Whether an event put on the bus now would reach a queue. */
  topicStatus(topic: string): 'active' | 'provisioning' | 'unknown' {
    const live = this.liveTypes(topic);
    if (live.length === 0) return 'unknown';
    return live.some(({ name }) => this.activeSince(name, topic) !== undefined) ? 'active' : 'provisioning';
  }

  /** The types' bus rules leave a key account out, so its events reach no queue while its own rule is being repaired. */
  isBeingRepaired(merchantId: string): boolean {
    return this.channel('account', merchantId)?.rules[0]?.isBeingRepaired === true;
  }

  /** The types that take `topic` today. */
  liveTypes(topic: string): MessageType[] {
    return (this.#spansByTopic.get(topic) ?? []).filter(({ span }) => !span.ended).map(({ type }) => type);
  }

  /** The types that a merchant sees, and can subscribe to. */
  typesFor(merchantId: string): MessageType[] {
    return this.content.types.filter((type) => type.deletedAt === undefined && isInAudience(type, merchantId));
  }

  /** Those of an endpoint's subscriptions that match no type which its merchant sees, such as a misspelled name. */
  unknownTypes(patterns: readonly string[], merchantId: string): string[] {
    return unmatchedPatterns(
      patterns,
      this.typesFor(merchantId).map(({ name }) => name),
    );
  }

  /** The types that took `topic` when an event was published, each with its latest rule for that topic. */
  convertersFor(event: { topic: string; publishedAt: number; queuedAt: number }): Converter[] {
    const begun = (this.#spansByTopic.get(event.topic) ?? []).filter(
      ({ span }) => span.from <= event.queuedAt + SKEW_MS,
    );
    const lasted = (span: Span, graceMs: number): boolean =>
      !span.ended || event.publishedAt <= span.ended.at + graceMs;
    const hadActiveType = begun.some(
      ({ type, span }) =>
        lasted(span, 0) && (this.activeSince(type.name, event.topic) ?? Infinity) <= event.publishedAt,
    );
    const covering = begun.filter(({ span }) => lasted(span, hadActiveType ? 0 : LATE_ACCEPT_MS));
    // Spans are in order, so of a type's several the map keeps the latest.
    return [...new Map(covering.map(({ type, span }) => [type.name, this.#converter(type, span)])).values()];
  }

  #converter(type: MessageType, span: Span): Converter {
    const former = ({ name, version }: Converter): boolean => name === type.name && version === span.ended?.version;
    return (span.ended && this.content.formerVersions.find(former)) ?? type;
  }

  /** Since when the type's bus rule for this topic is known to work. */
  activeSince(typeName: string, topic: string): number | undefined {
    return this.channel('type', typeName)?.rules.find((rule) => rule.topic === topic)?.activeAt;
  }
}
