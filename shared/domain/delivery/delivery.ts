import type { RuleOrigin } from '../config/applied-rule.ts';
import type { SubscriptionKey } from '../config/config.ts';
import type { Definition } from '../config/message-type.ts';
import { digest } from '../digest.ts';
import type { Timing } from '../events/timing.ts';

/**
 * One event of one message type, on its way to one endpoint. Only an erasure changes it. It has its event's `order` only
 * if its endpoint keeps order.
 */
export interface Delivery extends SubscriptionKey, RuleOrigin, Timing {
  /** Set if its merchant gets it as a partner: the merchant whose event it is. */
  readonly storeUid?: string | undefined;
  /** The `webhook-id` of every attempt. */
  readonly id: string;
  readonly topic: string;
  readonly eventId: string;
  /** ISO 8601, as the merchant is told it. */
  readonly eventTime: string;
  /** When bmq accepted the event. */
  readonly createdAt: number;
  /** The values at its type's `referencePaths`, and those of them that are not in what the merchant gets. */
  readonly references?: readonly string[] | undefined;
  readonly unsentReferences?: readonly string[] | undefined;
  /** The type's guarantee when the delivery was made. Ask `isAtMostOnce`. */
  readonly atMostOnce?: true | undefined;
  /** The delivery that this one replaces, after its event was converted again. */
  readonly corrects?: string | undefined;
}

/** A delivery with what it sends. */
export interface DeliveryContent {
  readonly delivery: Delivery;
  /** From `packPayload`. */
  readonly payload: Uint8Array;
}

/** The stricter guarantee holds: the one that the delivery was made under, or the one that its type has now. */
export function isAtMostOnce(
  delivery: Pick<Delivery, 'atMostOnce'>,
  type: { readonly definition: Definition } | undefined,
): boolean {
  return delivery.atMostOnce === true || type?.definition.delivery.guarantee === 'at-most-once';
}

/** Whose event it is. */
export function eventOwnerUid({
  merchantUid,
  storeUid = merchantUid,
}: Pick<Delivery, 'merchantUid' | 'storeUid'>): string {
  return storeUid;
}

/** Starts every id of one event's deliveries, to partners too, so that they can be found without a search. */
export function eventPrefix(merchantUid: string, eventId: string): string {
  return `dlv_${digest([merchantUid, eventId], 16)}`;
}

export function eventPrefixOf(deliveryId: string): string {
  return deliveryId.slice(0, 20);
}

export function isDeliveryId(text: string): boolean {
  return /^dlv_[0-9a-f]{40}$/.test(text);
}

/** A correction's id also holds the revision of the rule that made it. */
export function deliveryId(
  of: Pick<Delivery, 'merchantUid' | 'storeUid' | 'topic' | 'messageType' | 'eventId' | 'endpointUid'>,
  correctedByRevision = 0,
): string {
  const identity = [of.merchantUid, of.topic, of.messageType, of.eventId, of.endpointUid, correctedByRevision];
  return eventPrefix(eventOwnerUid(of), of.eventId) + digest(of.storeUid ? [...identity, of.storeUid] : identity, 24);
}
