import type { Rule } from '../rules/rule.ts';
import { DAY_MS } from '../time.ts';
import type { Actor } from './actor.ts';

export type Guarantee = 'at-least-once' | 'at-most-once';

/** A message type as its owner wrote it, with every default filled in. */
export interface Definition extends Rule {
  readonly topic: string;
  readonly description?: string | undefined;
  /** What merchants get, as they are shown it: one message's data, and a JSON Schema. */
  readonly example?: unknown;
  readonly schema?: unknown;
  /** The ids of the only merchants that see and get the type. Left out, that is everyone. */
  readonly audience?: readonly string[] | undefined;
  readonly merchantPath: string;
  readonly idPath?: string | undefined;
  /** Where the values are by which its events are found across merchants. */
  readonly referencePaths?: readonly string[] | undefined;
  /** False only counts the events that are filtered out or have no subscriber. Left out, they are kept. */
  readonly keepUnsent?: boolean | undefined;
  readonly delivery: {
    readonly timeoutMs: number;
    readonly retryScheduleSeconds: readonly number[];
    readonly guarantee: Guarantee;
    readonly concurrency: { readonly regular: number; readonly retry: number; readonly degraded: number };
  };
  readonly degradation: { readonly enabled: boolean; readonly slowMs: number };
}

export const DEFAULT_MERCHANT_PATH = 'merchantId';
export const DEFAULT_TIMEOUT_MS = 3000;
export const DEFAULT_SLOW_MS = 1000;
export const DEFAULT_RETRY_SCHEDULE_SECONDS = [5, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800, 43_200];

/** A period in which a type took one topic's events. Queued events are converted by the span they were published in. */
export interface Span {
  readonly topic: string;
  readonly from: number;
  /** Set once the type has moved to another topic or was deleted, with the last version for this topic. */
  readonly ended?: { readonly at: number; readonly version: number };
}

/** Who made a version, and how. Format 1 did not record it. */
export interface Origin {
  readonly by?: Actor | undefined;
  readonly rolledBackTo?: number | undefined;
}

/** A new definition whose rule converts for chosen merchants only, until it is promoted or ended. */
export interface Rollout {
  /** Names this definition. Choosing other merchants keeps it. */
  readonly id: number;
  /** Rises with each change, also from one rollout to the next. */
  readonly version: number;
  readonly definition: Definition;
  readonly merchants: readonly string[];
  /** Events that were accepted before this keep the type's own rule. */
  readonly startedAt: number;
  /** When it got this definition. */
  readonly definedAt: number;
  readonly updatedAt: number;
  readonly by?: Actor | undefined;
}

export interface RolloutState {
  readonly rollout?: Rollout | undefined;
  /** How often a rollout has been started, changed, promoted or ended, and when last. */
  readonly rolloutChanges?: { readonly count: number; readonly at: number } | undefined;
}

export interface MessageType extends Origin, RolloutState {
  readonly name: string;
  readonly version: number;
  readonly definition: Definition;
  readonly spans: readonly Span[];
  readonly createdAt: number;
  readonly updatedAt: number;
  /** Since when its messages are held for every merchant. */
  readonly pausedAt?: number | undefined;
  /** When that pause was last lifted. */
  readonly resumedAt?: number | undefined;
  /** A deleted type is kept out of sight, so that what it accepted can still be converted, retried and replayed. */
  readonly deletedAt?: number | undefined;
}

export interface TypeVersion extends Origin {
  readonly version: number;
  readonly definition: Definition;
  readonly at: number;
}

/** Longer than an event can wait in a queue, then in the dead-letter queue, and then in the table. */
const SPAN_MEMORY_MS = 60 * DAY_MS;

/** Undefined for a deleted type. */
export function live(type: MessageType | undefined): MessageType | undefined {
  return type?.deletedAt === undefined ? type : undefined;
}

/** The type after a PUT, a rollback or a promotion. Versions count on across a deletion, so a number never means two rules. */
export function revised(
  name: string,
  current: MessageType | undefined,
  definition: Definition,
  now: number,
  origin: Origin = {},
): MessageType {
  const kept = live(current);
  const spans =
    kept?.definition.topic === definition.topic
      ? kept.spans
      : [...(current ? endSpans(current, now) : []), { topic: definition.topic, from: now }];
  return {
    name,
    version: (current?.version ?? 0) + 1,
    definition,
    ...origin,
    spans,
    createdAt: kept?.createdAt ?? now,
    updatedAt: now,
    pausedAt: kept?.pausedAt,
    resumedAt: current?.resumedAt,
    rolloutChanges: current && withoutRollout(current, now).rolloutChanges,
  };
}

export function deleted(current: MessageType, now: number): MessageType {
  return { ...withoutRollout(current, now), spans: endSpans(current, now), deletedAt: now };
}

export function withRollout(
  type: MessageType,
  { definition, merchants, by }: Pick<Rollout, 'definition' | 'merchants' | 'by'>,
  keepsDefinition: boolean,
  now: number,
): MessageType {
  const version = (type.rolloutChanges?.count ?? 0) + 1;
  const { id = version, definedAt = now } = (keepsDefinition && type.rollout) || {};
  const startedAt = type.rollout?.startedAt ?? now;
  const rollout = { id, version, definition, merchants, startedAt, definedAt, updatedAt: now, by };
  return { ...type, rollout, rolloutChanges: { count: version, at: now } };
}

export function withoutRollout(type: MessageType, now: number): MessageType {
  return type.rollout
    ? { ...type, rollout: undefined, rolloutChanges: { count: type.rollout.version + 1, at: now } }
    : type;
}

function endSpans({ spans, version }: MessageType, now: number): Span[] {
  return spans
    .map((span) => ({ ...span, ended: span.ended ?? { at: now, version } }))
    .filter((span) => span.ended.at > now - SPAN_MEMORY_MS);
}
