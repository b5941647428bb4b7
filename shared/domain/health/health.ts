import { type Endpoint, subscribes } from '../config/endpoint.ts';
import { type Merchant, pinOf } from '../config/merchant.ts';
import type { Definition } from '../config/message-type.ts';
import type { Circuit } from './circuit.ts';
import { isDegradedNow, type Speed } from './speed.ts';

/** What the workers have lately seen of one merchant. A healthy merchant has no entries, and costs no writes. */
export interface Health {
  readonly endpoints: readonly EndpointHealth[];
  readonly subscriptions: readonly SubscriptionHealth[];
  readonly speeds: readonly Speed[];
  /** How often this was written in one second, so that workers can back off before its key runs hot. */
  readonly writes?: { readonly second: number; readonly count: number } | undefined;
}

/** What stops an endpoint for every message type. */
export interface EndpointHealth {
  readonly endpointUid: string;
  /** From a 429's `Retry-After`. */
  readonly throttledUntil?: number | undefined;
  /** When it answered 410. Only its owner turns it on again. */
  readonly disabledAt?: number | undefined;
  /** Renewed by the backlog drain while more deliveries wait than the endpoint's rate limit lets go, or any wait for a batch. */
  readonly backloggedUntil?: number | undefined;
}

/** A message type that is failing at one endpoint. A success of that type removes the entry, and no other does. */
export interface SubscriptionHealth {
  readonly endpointUid: string;
  readonly messageType: string;
  /** Failed attempts since the last success. */
  readonly failures: number;
  readonly since: number;
  readonly last: { readonly at: number; readonly error: string };
  /** Failures in a row that any message would have met, with a few of the different deliveries that they struck. */
  readonly outage?: { readonly failures: number; readonly deliveries: readonly string[] } | undefined;
  readonly circuit?: Circuit | undefined;
}

/** Outlasts the gap between two steps of a drain, and the age of a worker's configuration. */
export const BACKLOGGED_MS = 3000;

export const HEALTHY: Health = { endpoints: [], subscriptions: [], speeds: [] };

type Edit<Entry> = (entry: Entry | undefined) => Entry | undefined;
type Of = Pick<SubscriptionHealth, 'endpointUid' | 'messageType'>;

export function endpointHealth(health: Health, endpointUid: string): EndpointHealth | undefined {
  return health.endpoints.find((entry) => entry.endpointUid === endpointUid);
}

export function subscriptionHealth(
  health: Health,
  endpointUid: string,
  messageType: string,
): SubscriptionHealth | undefined {
  return health.subscriptions.find(matching({ endpointUid, messageType }));
}

/** The failing subscriptions of one endpoint, taken together. Undefined if none is failing. */
export function endpointFailures(
  health: Health,
  endpoint: Endpoint,
): { count: number; since: number; latest: SubscriptionHealth; circuitOpenedAt: number | undefined } | undefined {
  const entries = health.subscriptions.filter(
    ({ endpointUid, messageType }) => endpointUid === endpoint.uid && subscribes(endpoint, messageType),
  );
  const [latest] = entries.toSorted((a, b) => b.last.at - a.last.at);
  const openings = entries.flatMap(({ circuit }) => circuit?.openedAt ?? []);
  return (
    latest && {
      count: entries.reduce((sum, { failures }) => sum + failures, 0),
      since: Math.min(...entries.map(({ since }) => since)),
      latest,
      circuitOpenedAt: openings.length > 0 ? Math.min(...openings) : undefined,
    }
  );
}

/** Each of these three gives `health` with one entry replaced or removed, and the same object if that changes nothing. */
export function withEndpointHealth(health: Health, endpointUid: string, edit: Edit<EndpointHealth>): Health {
  const endpoints = edited(health.endpoints, (entry) => entry.endpointUid === endpointUid, edit);
  return endpoints ? { ...health, endpoints } : health;
}

export function withSubscriptionHealth(health: Health, of: Of, edit: Edit<SubscriptionHealth>): Health {
  const subscriptions = edited(health.subscriptions, matching(of), edit);
  return subscriptions ? { ...health, subscriptions } : health;
}

export function withSpeed(health: Health, of: Of, edit: Edit<Speed>): Health {
  const speeds = edited(health.speeds, matching(of), edit);
  return speeds ? { ...health, speeds } : health;
}

export function backlogged(health: Health, endpointUid: string, now: number): Health {
  return withEndpointHealth(health, endpointUid, (entry) => ({
    ...entry,
    endpointUid,
    backloggedUntil: now + BACKLOGGED_MS,
  }));
}

/** `health` without the entries of the endpoints that `isGone` names. */
export function withoutEndpoints(health: Health, isGone: (endpointUid: string) => boolean): Health {
  const stays = ({ endpointUid }: Pick<Of, 'endpointUid'>): boolean => !isGone(endpointUid);
  const { endpoints, subscriptions, speeds } = health;
  if ([...endpoints, ...subscriptions, ...speeds].every(stays)) return health;
  return {
    endpoints: endpoints.filter(stays),
    subscriptions: subscriptions.filter(stays),
    speeds: speeds.filter(stays),
  };
}

type NamedType = { readonly name: string; readonly definition: Definition };

/** Whether anything may put a merchant's messages of one type into the degraded lane. */
export function mayDegrade(merchant: Merchant, type: NamedType): boolean {
  return merchant.tier !== 'key' && (pinOf(merchant, type.name) ?? type.definition.degradation.enabled);
}

/** Whether a merchant's messages of one type belong in the degraded lane. A key account has lanes of its own instead. */
export function isDegraded(merchant: Merchant, health: Health, type: NamedType, now: number): boolean {
  const isSlow = (speed: Speed): boolean =>
    speed.messageType === type.name &&
    isDegradedNow(speed, now) &&
    merchant.endpoints.some(({ uid }) => uid === speed.endpointUid);
  return mayDegrade(merchant, type) && (pinOf(merchant, type.name) ?? health.speeds.some(isSlow));
}

function matching({ endpointUid, messageType }: Of): (entry: Of) => boolean {
  return (entry) => entry.endpointUid === endpointUid && entry.messageType === messageType;
}

/** Undefined if nothing changes. The entry that changed comes last. */
function edited<Entry>(
  entries: readonly Entry[],
  is: (entry: Entry) => boolean,
  edit: Edit<Entry>,
): Entry[] | undefined {
  const before = entries.find(is);
  const after = edit(before);
  return after === before ? undefined : [...entries.filter((entry) => entry !== before), ...(after ? [after] : [])];
}
