import type { DeliveryView, WaitsFor } from '../../shared/api/deliveries.ts';
import type { Caller } from '../../shared/api/keys.ts';
import type { DeliveryRecord } from '../../shared/aws/deliveries/delivery-item.ts';
import { OrderStore } from '../../shared/aws/order/order-store.ts';
import { type Config, subscriptionOf } from '../../shared/domain/config/config.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import { type Delivery, isAtMostOnce } from '../../shared/domain/delivery/delivery.ts';
import { visibleReferences } from '../../shared/domain/delivery/references.ts';
import { type Attempt, isCancelled, isDiscarded, isFinished, isInLine } from '../../shared/domain/delivery/state.ts';
import { isWithheld, reasonOf, standingOf, statusOf } from '../../shared/domain/delivery/status.ts';
import { isoTime } from '../../shared/domain/time.ts';
import { batchMessage } from '../../shared/domain/webhook/items.ts';
import { eventHeaders, webhookMessage } from '../../shared/domain/webhook/request.ts';
import type { Services } from './services.ts';
import { optionalTime } from './times.ts';

/** What a delivery that is in line waits for. A merchant is not told of an event that it may never get. */
export async function waitsFor(
  { runtime }: Services,
  { delivery, state }: DeliveryRecord,
  { role }: Caller,
): Promise<WaitsFor | undefined> {
  if (!delivery.order || !isInLine(state)) return undefined;
  const store = new OrderStore(runtime);
  const first = await store.first({ ...delivery, key: delivery.order.key });
  if (first && first.deliveryId !== delivery.id) return { eventId: first.eventId, deliveryId: first.deliveryId };
  const unrouted = role === 'admin' && (await store.firstUnrouted(delivery.order));
  return unrouted ? { eventId: unrouted.eventId } : undefined;
}

export function attemptView(
  delivery: Delivery,
  { at, reply, profile, ...attempt }: Attempt,
): DeliveryView['attempts'][number] {
  const message = webhookMessage(delivery, '');
  const requestHeaders = attempt.requestHeaders && {
    ...attempt.requestHeaders,
    ...eventHeaders(attempt.batchSize ? batchMessage([message]) : message),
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
  const references =
    sentOnly && isWithheld({ delivery, state }, subscription) ? [] : visibleReferences(delivery, sentOnly);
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
    deliverAt: optionalTime(delivery.schedule?.deliverAt),
    nextAttemptAt:
      phase.is === 'delayed' && (reason === undefined || reason === 'scheduled') ? isoTime(phase.until) : undefined,
    deliveredAt: optionalTime(deliveredAt),
    replaying: (deliveredAt !== undefined && !isFinished(state)) || undefined,
    discarded: isDiscarded(state) || undefined,
    cancelled: isCancelled(state) || undefined,
    erasedAt: optionalTime(state.erasedAt),
    atMostOnce: isAtMostOnce(delivery, isFinished(state) ? undefined : subscription?.type) || undefined,
    corrects,
    createdAt: isoTime(delivery.createdAt),
    updatedAt: isoTime(updatedAt),
  };
}
