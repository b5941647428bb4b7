import { subscribes } from '../config/endpoint.ts';
import type { Merchant } from '../config/merchant.ts';
import { alarming } from '../health/alarming.ts';
import { endpointHealth, type Health, type SubscriptionHealth } from '../health/health.ts';
import { DAY_MS, MINUTE_MS } from '../time.ts';
import { type Affected, type Alert, owesRecovery, type Trouble } from './alert.ts';
import type { AlertContext } from './audience.ts';
import type { Finding } from './lifecycle.ts';
import { isSettling, STALE_MS, windowMs } from './schedule.ts';

/** A subscription that has not been called for this long no longer keeps an incident open. */
const LAPSE_MS = 7 * DAY_MS;
/** What begins to fail this soon after a notice is part of what that notice told. */
const ONSET_MS = MINUTE_MS;
/** So, for longer, is a rarer type that meets the same error at the same endpoint. */
const SAME_ERROR_ONSET_MS = 15 * MINUTE_MS;
/** What joins later is told once it has lasted this long. */
const WIDENING_MS = 3 * MINUTE_MS;
const MAX_AFFECTED = 200;

type Of = Pick<Trouble, 'endpointUid' | 'messageType'>;

/**
 * A merchant's incident opens when one of its subscriptions is alarming, and takes in each that fails with it. It has
 * recovered when the last of them has had a success of its own.
 */
export function merchantFinding(health: Health, current: Alert | undefined, context: AlertContext): Finding {
  const { merchant, settings, now } = context;
  const unfinished = current && (!current.resolved || owesRecovery(current)) ? current : undefined;
  if (!merchant || (unfinished && unfinished.trouble.merchant?.uid !== merchant.uid)) return 'deleted';

  const disabledAt = ({ endpointUid = '' }: Of): number | undefined => endpointHealth(health, endpointUid)?.disabledAt;
  const isSeenWithin = (ms: number, entry: SubscriptionHealth): boolean =>
    now - entry.last.at < ms || disabledAt(entry) !== undefined;
  const isWatched = unfinished && (!unfinished.resolved || isSettling(unfinished, settings, now));
  const known = (isWatched && unfinished.trouble.affected) || [];
  const joining = alarming(health, settings.alerts.consecutiveFailures).filter((entry) =>
    isSeenWithin(STALE_MS, entry),
  );
  const failing = health.subscriptions.filter(
    (entry) =>
      isConfigured(merchant, entry, disabledAt(entry) !== undefined) &&
      (joining.includes(entry) || (known.some(sameAs(entry)) && isSeenWithin(LAPSE_MS, entry))),
  );
  const affected: Affected[] = [
    ...known.filter((each) => !failing.some(sameAs(each))).map((each) => ({ ...each, isFailing: false })),
    ...failing.map(({ endpointUid, messageType }) => ({ endpointUid, messageType, isFailing: true })),
  ]
    .slice(-MAX_AFFECTED)
    .sort((a, b) => a.endpointUid.localeCompare(b.endpointUid) || a.messageType.localeCompare(b.messageType));

  const { news, about } = newsIn(failing, joining, disabledAt, current?.resolved ? undefined : current, context);
  const rank = (entry: SubscriptionHealth): number =>
    (disabledAt(entry) === undefined ? 2 : 0) + Number(now - entry.last.at < STALE_MS);
  const [leader] = (about ?? failing).toSorted((a, b) => rank(b) - rank(a) || b.failures - a.failures);
  if (!leader) {
    if (!unfinished) return undefined;
    // The subscription that the alert was last about was among the last to fail. Only a success removes its entry.
    const { trouble } = unfinished;
    const hasLapsed = health.subscriptions.some(sameAs(trouble)) || now - trouble.lastSeenAt >= LAPSE_MS;
    if (!isConfigured(merchant, trouble, false)) return 'deleted';
    return { resolution: hasLapsed ? 'lapsed' : 'recovered', trouble: { ...trouble, affected, news: undefined } };
  }

  const { endpointUid, messageType } = leader;
  const isDisabled = disabledAt(leader) !== undefined;
  return {
    kind: isDisabled ? 'endpoint-disabled' : 'endpoint-failing',
    count: failing.reduce((sum, entry) => sum + (entry.endpointUid === endpointUid ? entry.failures : 0), 0),
    lastSeenAt: Math.max(...failing.map(({ last }) => last.at)),
    merchant: { uid: merchant.uid, merchantName: merchant.name },
    endpointUid,
    messageType,
    affected,
    cause: isDisabled ? 'HTTP 410' : leader.last.error,
    news,
  };
}

/** What the incident's notices have not told yet: an endpoint that was disabled, or more subscriptions that fail. */
function newsIn(
  failing: readonly SubscriptionHealth[],
  joining: readonly SubscriptionHealth[],
  disabledAt: (of: Of) => number | undefined,
  open: Alert | undefined,
  { settings }: AlertContext,
): { news?: Trouble['news']; about?: SubscriptionHealth[] } {
  const toldDisabledAt = open?.notices.findLast(({ kind }) => kind === 'disabled')?.at ?? -Infinity;
  const toldAt = open?.notices.findLast(({ kind }) => kind !== 'recovered')?.at ?? -Infinity;
  // A 410 from before the latest notice has been told, although that notice may have been dropped from the list since.
  const untoldAfter = Math.max(toldDisabledAt + ONSET_MS, toldAt - windowMs(settings));
  const disabled = failing.filter((entry) => (disabledAt(entry) ?? -Infinity) > untoldAfter);
  if (disabled.length > 0) {
    return { news: { kind: 'disabled', dueAt: Math.max(toldDisabledAt + windowMs(settings), 0) }, about: disabled };
  }
  const onsetMs = ({ endpointUid, last }: SubscriptionHealth): number =>
    failing.some((told) => told.since <= toldAt && told.endpointUid === endpointUid && told.last.error === last.error)
      ? SAME_ERROR_ONSET_MS
      : ONSET_MS;
  const joined = failing.filter(
    (entry) => joining.includes(entry) && disabledAt(entry) === undefined && entry.since > toldAt + onsetMs(entry),
  );
  if (joined.length === 0) return {};
  return {
    news: { kind: 'widened', dueAt: Math.min(...joined.map(({ since }) => since)) + WIDENING_MS },
    about: joined,
  };
}

/** A 410 stops the whole endpoint, whichever type met it. */
function isConfigured({ endpoints }: Merchant, { endpointUid, messageType = '' }: Of, isDisabled: boolean): boolean {
  return endpoints.some(
    (endpoint) => endpoint.uid === endpointUid && (isDisabled || subscribes(endpoint, messageType)),
  );
}

function sameAs(one: Of): (other: Of) => boolean {
  return (other) => one.endpointUid === other.endpointUid && one.messageType === other.messageType;
}
