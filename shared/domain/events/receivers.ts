import { type AppliedRule, type Converter, isInAudience, ruleFor } from '../config/applied-rule.ts';
import type { Config } from '../config/config.ts';
import { type Endpoint, subscribes } from '../config/endpoint.ts';
import { predates } from '../config/identity.ts';
import type { Merchant } from '../config/merchant.ts';
import type { Definition } from '../config/message-type.ts';
import { partnersOf } from '../config/partners.ts';
import { type DeliveryContent, deliveryId } from '../delivery/delivery.ts';
import { MAX_PACKED_BYTES, packPayload } from '../delivery/payload.ts';
import { deliveryReferences } from '../delivery/references.ts';
import { type Conversion, convert, filterOn, type LeftOut } from '../rules/convert.ts';
import type { BusEvent } from './bus-event.ts';
import { compactData, parsedData } from './event-data.ts';
import type { Undelivered } from './outcome.ts';
import { referencesIn } from './search-values.ts';

/** One event under one type, once its merchant is known. */
export interface Routing {
  readonly event: BusEvent;
  readonly eventId: string;
  readonly type: Converter;
  readonly owner: Merchant;
  readonly isReplay: boolean;
}

export interface NewDelivery extends DeliveryContent {
  /** The converted data, so that it need not be unpacked again. */
  readonly data: string;
}

/** Why a merchant or one of its endpoints does not get an event. */
export type Omission = Pick<Undelivered, 'outcome' | 'reason' | 'rolloutId'>;

export interface Reach {
  readonly deliveries: NewDelivery[];
  /** There is at least one if there are no deliveries. */
  readonly omissions: Omission[];
}

const TOO_LARGE: LeftOut = {
  kind: 'rejected',
  reason: `the event and its result together pass the limit of ${MAX_PACKED_BYTES / 1024} KiB, compressed`,
};

/** What the event's merchant and each of its partners get. A partner's own partners get nothing. */
export function reach(routing: Routing, config: Config): Reach {
  const { event, type, owner, isReplay } = routing;
  const found: Reach = { deliveries: [], omissions: [] };
  const conversions = new Map<Definition, Conversion>();
  for (const receiver of [owner, ...partnersOf(owner, config)].filter(({ id }) => isInAudience(type, id))) {
    const endpoints = receiver.endpoints.filter(
      (endpoint) => subscribes(endpoint, type.name) && (isReplay || !predates(event.acceptedAt, endpoint)),
    );
    // The merchant's own rule runs even if nobody subscribes, so that bad data shows before anyone does.
    if (receiver !== owner && endpoints.length === 0) continue;
    const rule = ruleFor(type, receiver.id, isReplay ? undefined : event.acceptedAt);
    const conversion = conversions.get(rule.definition) ?? convert(rule.definition, parsedData(event));
    conversions.set(rule.definition, conversion);
    if (conversion.kind !== 'converted') found.omissions.push(omission(conversion, rule));
    else addDeliveries(found, routing, { receiver, endpoints, rule, data: conversion.json });
  }
  if (found.deliveries.length + found.omissions.length === 0) {
    found.omissions.push({ outcome: 'no-subscriber', reason: whyNoSubscriber(routing, config) });
  }
  return found;
}

/** The endpoints that keep the order of a merchant's events: its own and its partners'. */
export function orderedEndpoints(
  owner: Merchant | undefined,
  config: Config,
): { merchantUid: string; endpointUid: string }[] {
  return (owner ? [owner, ...partnersOf(owner, config)] : []).flatMap(({ uid: merchantUid, endpoints }) =>
    endpoints.filter(({ ordered }) => ordered).map(({ uid: endpointUid }) => ({ merchantUid, endpointUid })),
  );
}

interface Converted {
  readonly receiver: Merchant;
  readonly endpoints: readonly Endpoint[];
  readonly rule: AppliedRule;
  readonly data: string;
}

function addDeliveries(found: Reach, routing: Routing, { receiver, endpoints, rule, data }: Converted): void {
  const { event, eventId, type, owner } = routing;
  const filter = filterOn(data);
  const takers = endpoints.filter(({ id, when }) => {
    const leftOut = filter(when);
    const place = receiver === owner ? `endpoint ${id}` : `endpoint ${id} of the partner ${receiver.id}`;
    if (leftOut) found.omissions.push(omission({ ...leftOut, reason: `${place}: ${leftOut.reason}` }, rule));
    return !leftOut;
  });
  if (takers.length === 0) return;

  const { definition, origin } = rule;
  const payload = packPayload({ source: definition.fields ? compactData(event) : data, data });
  if (payload.length > MAX_PACKED_BYTES) {
    found.omissions.push(omission(TOO_LARGE, rule));
    return;
  }
  const made = {
    eventTime: event.time,
    createdAt: event.acceptedAt,
    schedule: event.schedule,
    ...origin,
    atMostOnce: type.definition.delivery.guarantee === 'at-most-once' || undefined,
    ...deliveryReferences(referencesIn(parsedData(event), type.definition.referencePaths), definition, data),
  };
  const parties = { merchantUid: receiver.uid, storeUid: receiver === owner ? undefined : owner.uid };
  // A type that finds its merchant in the data is not among the events of the merchant that the key belongs to.
  const order = owner.id === event.merchantId ? event.order : undefined;
  for (const { uid: endpointUid, ordered } of takers) {
    const identity = { ...parties, endpointUid, messageType: type.name, topic: event.topic, eventId };
    found.deliveries.push({
      delivery: { ...identity, id: deliveryId(identity), ...made, order: ordered && order },
      payload,
      data,
    });
  }
}

function omission({ kind, reason }: LeftOut, { origin }: AppliedRule): Omission {
  return { outcome: kind, reason, rolloutId: origin.rolloutId };
}

function whyNoSubscriber({ type, owner }: Routing, config: Config): string {
  const partners = partnersOf(owner, config);
  const subscribers = [owner, ...partners].filter(({ endpoints }) =>
    endpoints.some((each) => subscribes(each, type.name)),
  );
  const outsider = (subscribers.length > 0 ? subscribers : [owner]).find(({ id }) => !isInAudience(type, id));
  if (outsider)
    return `${outsider === owner ? 'the merchant' : `its partner ${outsider.id}`} is not in the type's audience`;
  if (subscribers.length > 0) return 'its endpoint was deleted and created again after it was published';
  if (owner.endpoints.length + partners.length === 0) return 'the merchant has no endpoint';

  const [unknown] = [owner, ...partners].flatMap(({ id, endpoints }) =>
    endpoints.flatMap(({ messageTypes }) => config.catalog.unknownTypes(messageTypes, id)),
  );
  const hint = unknown === undefined ? '' : `. One subscribes to "${unknown}", which is no message type`;
  return `no endpoint of the merchant${partners.length > 0 ? ' or its partners' : ''} takes "${type.name}"${hint}`;
}
