import type { Converter } from '../config/applied-rule.ts';
import type { Config } from '../config/config.ts';
import { predates } from '../config/identity.ts';
import type { Merchant } from '../config/merchant.ts';
import { DEFAULT_MERCHANT_PATH } from '../config/message-type.ts';
import { convert } from '../rules/convert.ts';
import { type Attribution, attribute } from './attribution.ts';
import type { BusEvent } from './bus-event.ts';
import { parsedData } from './event-data.ts';
import type { EventSubject, Undelivered } from './outcome.ts';
import { type NewDelivery, type Omission, reach } from './receivers.ts';
import { referencesIn } from './search-values.ts';

export interface Routed extends EventSubject {
  readonly outcome: 'routed';
  readonly deliveries: readonly NewDelivery[];
}

export type FanOutResult = Routed | Undelivered;

/** An event with the types that are to convert it. */
export interface Offer {
  readonly event: BusEvent;
  readonly types: readonly Converter[];
  /** All types of its topic. They decide together how its merchant is found. */
  readonly topicTypes: readonly Converter[];
  /** An operator asked for it, so an endpoint gets it even if it was published before that endpoint was created. */
  readonly isReplay?: boolean;
}

/** The merchants that `fanOut` will ask its config for, apart from their partners. */
export function merchantsOf({ event, types, topicTypes }: Offer): string[] {
  const found = types.flatMap(({ definition }) => attribute(event, definition, topicTypes).merchantId ?? []);
  return topicTypes.length > 0 ? found : [namedMerchant(event) ?? []].flat();
}

/**
 * One named outcome for each type, and a rejection beside `routed` where only some receivers can be served. An event whose
 * topic has no type at all is rejected.
 */
export function fanOut(offer: Offer, config: Config): FanOutResult[] {
  const { event, types, topicTypes } = offer;
  if (types.length + topicTypes.length > 0) return types.flatMap((type) => outcomesOf(offer, type, config));
  const reason = `no message type takes the topic "${event.topic}"`;
  return [{ ...subjectOf(event, config), outcome: 'rejected', reason }];
}

/** What can be said of an event without a type. */
export function subjectOf(event: BusEvent, config: Config): EventSubject {
  const { topic, id: eventId, acceptedAt: publishedAt } = event;
  const merchantId = namedMerchant(event);
  return { topic, eventId, publishedAt, merchantId, merchantUid: ownerOf(merchantId, event, config)?.uid };
}

/** The merchant that an event names where merchants usually are. */
export function namedMerchant(event: BusEvent): string | undefined {
  return attribute(event, { merchantPath: DEFAULT_MERCHANT_PATH }, []).merchantId;
}

function outcomesOf({ event, topicTypes, isReplay = false }: Offer, type: Converter, config: Config): FanOutResult[] {
  const { name: messageType, definition } = type;
  const whose = attribute(event, definition, topicTypes);
  const owner = ownerOf(whose.merchantId, event, config);
  const eventId = whose.kind === 'attributed' ? whose.eventId : event.id;
  const subject = {
    messageType,
    topic: event.topic,
    eventId,
    merchantId: whose.merchantId,
    merchantUid: owner?.uid,
    references: referencesIn(parsedData(event), definition.referencePaths),
    publishedAt: event.acceptedAt,
  };
  if (!owner || whose.kind === 'rejected') {
    const conversion = convert(definition, parsedData(event));
    return conversion.kind === 'filtered'
      ? [{ ...subject, outcome: 'filtered', reason: conversion.reason }]
      : [{ ...subject, outcome: 'rejected', reason: whyNobodys(whose, config) }];
  }

  const { deliveries, omissions } = reach({ event, eventId, type, owner, isReplay }, config);
  const rejection = omissions.find(({ outcome }) => outcome === 'rejected');
  if (deliveries.length === 0) return [{ ...subject, ...(rejection ?? (omissions[0] as Omission)) }];
  return [{ ...subject, outcome: 'routed', deliveries }, ...(rejection ? [{ ...subject, ...rejection }] : [])];
}

function whyNobodys(whose: Attribution, config: Config): string {
  if (whose.kind === 'rejected') return whose.reason;
  return config.merchant(whose.merchantId)
    ? `it was published before today's merchant "${whose.merchantId}" was created, and that id had an owner before`
    : `there is no merchant "${whose.merchantId}"`;
}

function ownerOf(merchantId: string | undefined, { acceptedAt }: BusEvent, config: Config): Merchant | undefined {
  const merchant = merchantId === undefined ? undefined : config.merchant(merchantId);
  return merchant && !predates(acceptedAt, merchant) ? merchant : undefined;
}
