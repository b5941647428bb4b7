import type { DeliveryView } from '../../shared/api/deliveries.ts';
import type { DeliveryRecord } from '../../shared/aws/deliveries/delivery-item.ts';
import { type Config, subscriptionOf } from '../../shared/domain/config/config.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import { type Delivery, isAtMostOnce } from '../../shared/domain/delivery/delivery.ts';
import { visibleReferences } from '../../shared/domain/delivery/references.ts';
import { type Attempt, isDiscarded, isFinished } from '../../shared/domain/delivery/state.ts';
import { isWithheld, reasonOf, standingOf, statusOf } from '../../shared/domain/delivery/status.ts';
import { isoTime } from '../../shared/domain/time.ts';
import { eventHeaders, webhookMessage } from '../../shared/domain/webhook/request.ts';
import { optionalTime } from './times.ts';

export function attemptView(
  delivery: Delivery,
  { at, reply, profile, ...attempt }: Attempt,
): DeliveryView['attempts'][number] {
  const requestHeaders = attempt.requestHeaders && {
    ...attempt.requestHeaders,
    ...eventHeaders(webhookMessage(delivery, '')),
  };
  return { at: isoTime(at), ...attempt, requestHeaders };
}

export function deliveryView(
  { delivery, state }: DeliveryRecord,
  config: Config,
  now: number,
  sentOnly: boolean,
): DeliveryView {
  const { id, eventId, messageType, endpointUid, merchantUid, topic, ruleVersion, corrects } = delivery;
  const { phase, attempts, deliveredAt, updatedAt } = state;
  const subscription = subscriptionOf(config, delivery);
  const reason = reasonOf(delivery, state, subscription, now);
  const references = sentOnly && isWithheld(state, subscription) ? [] : visibleReferences(delivery, sentOnly);
  return {
    id,
    eventId,
    messageType,
    endpointId: idOf(endpointUid),
    status: statusOf(standingOf(state), subscription),
    attempts: attempts.map((attempt) => attemptView(delivery, attempt)),
    merchantId: idOf(merchantUid),
    storeId: delivery.storeUid && idOf(delivery.storeUid),
    topic,
    ruleVersion,
    inRollout: delivery.rolloutId !== undefined || undefined,
    references: references.length > 0 ? references : undefined,
    reason,
    nextAttemptAt: phase.is === 'delayed' && reason === undefined ? isoTime(phase.until) : undefined,
    deliveredAt: optionalTime(deliveredAt),
    replaying: (deliveredAt !== undefined && !isFinished(state)) || undefined,
    discarded: isDiscarded(state) || undefined,
    erasedAt: optionalTime(state.erasedAt),
    atMostOnce: isAtMostOnce(delivery, isFinished(state) ? undefined : subscription?.type) || undefined,
    corrects,
    createdAt: isoTime(delivery.createdAt),
    updatedAt: isoTime(updatedAt),
  };
}
