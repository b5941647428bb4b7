import type { Endpoint } from '../config/endpoint.ts';
import type { Delivery } from '../delivery/delivery.ts';
import type { Lane } from '../queues/lanes.ts';
import type { CallResult, Failure } from '../webhook/call-result.ts';
import { openCircuit } from './circuit.ts';
import {
  endpointHealth,
  type Health,
  type SubscriptionHealth,
  withEndpointHealth,
  withSpeed,
  withSubscriptionHealth,
} from './health.ts';
import { observeSpeed } from './speed.ts';

/** A call's result, its pace, or both: a slow call's pace is known before its result. */
export interface CallSample {
  readonly delivery: Pick<Delivery, 'id' | 'endpointUid' | 'messageType'>;
  readonly result?: CallResult;
  readonly pace?: 'slow' | 'quick' | undefined;
}

export const OPEN_AFTER_FAILURES = 10;
/** A few messages that an endpoint cannot digest, retried often, are no outage. */
export const OPEN_AFTER_DELIVERIES = 5;

/** One merchant's health after calls that ran side by side. The same object if they change nothing. */
export function observeCalls(before: Health, samples: readonly CallSample[], lane: Lane, now: number): Health {
  const keyOf = ({ delivery }: CallSample): string => `${delivery.endpointUid}#${delivery.messageType}`;
  let health = before;
  for (const [key, { delivery }] of new Map(samples.map((sample) => [keyOf(sample), sample]))) {
    const { endpointUid, messageType } = delivery;
    const own = samples.filter((sample) => keyOf(sample) === key);
    for (const { result } of own)
      if (result?.failure) health = withEndpointStopped(health, endpointUid, result.failure, now);
    // A call that was under way when the endpoint answered 410 is no recovery.
    const isDisabled = endpointHealth(health, endpointUid)?.disabledAt !== undefined;
    const results = isDisabled ? own.filter(({ result }) => result?.failure) : own;
    health = withSubscriptionHealth(health, delivery, (entry) => afterCalls(entry, results, now));

    const [slow = 0, quick = 0] = ['slow', 'quick'].map((wanted) => own.filter(({ pace }) => pace === wanted).length);
    const paces = { endpointUid, messageType, slow, quick, inDegradedLane: lane === 'degraded' };
    if (slow + quick > 0) health = withSpeed(health, delivery, (speed) => observeSpeed(speed, paces, now));
  }
  return health;
}

/** After its owner changed or enabled it, an endpoint gets a fresh chance. A run of failures ends only with a success. */
export function reopened(health: Health, endpoint: Endpoint): Health {
  const isOwn = ({ endpointUid }: { endpointUid: string }): boolean => endpointUid === endpoint.uid;
  if (![...health.endpoints, ...health.subscriptions].some(isOwn)) return health;
  const subscriptions = health.subscriptions.map((entry) =>
    isOwn(entry) ? { ...entry, outage: undefined, circuit: undefined } : entry,
  );
  return { ...health, subscriptions, endpoints: health.endpoints.filter((entry) => !isOwn(entry)) };
}

function afterCalls(
  known: SubscriptionHealth | undefined,
  samples: readonly CallSample[],
  now: number,
): SubscriptionHealth | undefined {
  let entry = known;
  for (const { delivery, result } of samples) {
    if (!result) continue;
    const { failure } = result;
    if (!failure) return undefined;
    // A receiver that asks for one message later, or never, is not down. But nothing has gone through yet either.
    const isAnswering = failure.kind === 'later' || failure.kind === 'reject';
    if (!isAnswering) entry = afterFailure(entry, delivery, failure, now);
    else if (entry?.outage) entry = { ...entry, outage: undefined, circuit: undefined };
  }
  return entry;
}

function afterFailure(
  entry: SubscriptionHealth | undefined,
  { id, endpointUid, messageType }: CallSample['delivery'],
  { kind, error }: Failure,
  now: number,
): SubscriptionHealth {
  const { failures = 0, since = now, outage: before, circuit } = entry ?? {};
  const failing = { endpointUid, messageType, failures: failures + 1, since, last: { at: now, error } };
  if (kind !== 'endpoint') return failing;

  const deliveries = [...new Set([...(before?.deliveries ?? []), id.slice(-8)])].slice(0, OPEN_AFTER_DELIVERIES);
  const outage = { failures: (before?.failures ?? 0) + 1, deliveries };
  // Whatever a ping answered before this failure was no sign of recovery.
  if (circuit) return { ...failing, outage, circuit: { ...circuit, pingStatus: undefined } };
  const opens = outage.failures >= OPEN_AFTER_FAILURES && deliveries.length >= OPEN_AFTER_DELIVERIES;
  return { ...failing, outage, circuit: opens ? openCircuit(now) : undefined };
}

function withEndpointStopped(health: Health, endpointUid: string, failure: Failure, now: number): Health {
  return withEndpointHealth(health, endpointUid, (entry) => {
    if (failure.kind === 'gone') return { ...entry, endpointUid, disabledAt: entry?.disabledAt ?? now };
    if (failure.kind !== 'throttled' || failure.retryAfterMs === undefined) return entry;
    return { ...entry, endpointUid, throttledUntil: Math.max(entry?.throttledUntil ?? 0, now + failure.retryAfterMs) };
  });
}
