import type { WaitsFor } from '../../shared/api/deliveries.ts';
import type { EventView, OutcomeView, ReplayResultView } from '../../shared/api/events.ts';
import {
  erasedAtOf,
  type LoggedEvent,
  ownerOfEvent,
  publishedAtOf,
  referencesOfPart,
  type Sight,
  subjectOfPart,
} from '../../shared/aws/events/event-part.ts';
import type { ReplayResult } from '../../shared/aws/events/event-replayer.ts';
import { type Config, subscriptionOf } from '../../shared/domain/config/config.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import { standingOf, statusOf } from '../../shared/domain/delivery/status.ts';
import { isoTime } from '../../shared/domain/time.ts';
import { optionalTime } from './times.ts';

/** Without a `merchantUid`, as in the log of the merchant whose event it is. `config` must have each receiver. */
export function eventView(
  event: LoggedEvent,
  config: Config,
  sight: Sight & { readonly merchantUid?: string | undefined },
  publishedAt = publishedAtOf(event[0]),
): EventView {
  const { eventId: id, topic } = subjectOfPart(event[0]);
  const ownerUid = ownerOfEvent(event);
  const { merchantUid = ownerUid } = sight;
  const outcomes: OutcomeView[] = [];
  for (const part of event) {
    if (part.outcome !== 'routed') {
      const { messageType, outcome, reason, failedEventId } = part;
      const link = outcome === 'dead-letter' ? { deadLetterId: failedEventId } : { rejectionId: failedEventId };
      outcomes.push({ messageType, outcome, reason, ...link });
      continue;
    }
    const { delivery, state } = part;
    const { messageType } = delivery;
    const status = statusOf(standingOf(state), subscriptionOf(config, delivery));
    const partnerId = delivery.merchantUid === merchantUid ? undefined : idOf(delivery.merchantUid);
    const shown = { id: delivery.id, partnerId, endpointId: idOf(delivery.endpointUid), status };
    const routed = outcomes.find((each) => each.deliveries && each.messageType === messageType);
    if (routed) routed.deliveries?.push(shown);
    else outcomes.push({ messageType, outcome: 'routed', deliveries: [shown] });
  }
  for (const { deliveries } of outcomes)
    deliveries?.sort(
      (a, b) => (a.partnerId ?? '').localeCompare(b.partnerId ?? '') || a.endpointId.localeCompare(b.endpointId),
    );
  const orderOf = ({ messageType = '', outcome }: OutcomeView): string =>
    `${messageType} ${Number(outcome !== 'routed')}`;
  outcomes.sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : 1));
  const references = [...new Set(event.flatMap((part) => referencesOfPart(part, sight)))];
  return {
    id,
    merchantId: idOf(merchantUid) || undefined,
    storeId: ownerUid === merchantUid ? undefined : idOf(ownerUid),
    topic,
    publishedAt: isoTime(publishedAt),
    deliverAt: optionalTime(
      event.flatMap((part) => (part.outcome === 'routed' && part.delivery.schedule?.deliverAt) || [])[0],
    ),
    references: references.length > 0 ? references : undefined,
    erasedAt: event.every(erasedAtOf) ? optionalTime(erasedAtOf(event[0])) : undefined,
    outcomes,
  };
}

/** `waits` is by delivery id. */
export function withWaits(view: EventView, waits: ReadonlyMap<string, WaitsFor | undefined>): EventView {
  const outcomes = view.outcomes.map((outcome) => ({
    ...outcome,
    deliveries: outcome.deliveries?.map((delivery) => ({ ...delivery, waitsFor: waits.get(delivery.id) })),
  }));
  return { ...view, outcomes };
}

export function replayView(results: readonly ReplayResult[]): ReplayResultView {
  return { outcomes: results.map(({ messageType, outcome, reason }) => ({ messageType, outcome, reason })) };
}
