import { EVENT_HEADERS, headerText } from '../../protocol/event-headers.ts';
import { STANDARD_HEADERS } from '../../protocol/standard.ts';
import type { DecryptedEndpoint } from '../config/endpoint.ts';
import { idOf } from '../config/identity.ts';
import { type Delivery, eventOwnerUid } from '../delivery/delivery.ts';
import { batchMessage } from './items.ts';
import type { WebhookMessage } from './profiles/profile.ts';
import { profileOf } from './profiles/profiles.ts';

export interface HttpRequest {
  readonly method: 'POST' | 'HEAD';
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** What an attempt keeps of its request. The body and the `eventHeaders` follow from the delivery. */
export interface RequestRecord {
  readonly url: string;
  /** The values of the endpoint's own headers and of its credentials are secrets, and are null here. */
  readonly requestHeaders: Readonly<Record<string, string | null>>;
}

export const USUAL_HEADERS = { 'user-agent': 'bmq', accept: '*/*' } as const;
const EVENT_HEADER_NAMES: readonly string[] = Object.values(EVENT_HEADERS);

/** `data` is JSON text. */
export function webhookMessage(delivery: Delivery, data: string): WebhookMessage {
  const { id, messageType, eventId, eventTime, merchantUid, storeUid } = delivery;
  const merchantId = idOf(eventOwnerUid(delivery));
  return {
    id,
    messageType,
    eventId,
    eventTime,
    merchantId,
    partnerId: storeUid && idOf(merchantUid),
    data,
    orderGroup: delivery.order?.key,
  };
}

export function eventHeaders({ merchantId, eventId, partnerId, items }: WebhookMessage): Record<string, string> {
  if (items) return { [EVENT_HEADERS.merchantId]: merchantId };
  return {
    [EVENT_HEADERS.merchantId]: merchantId,
    [EVENT_HEADERS.eventId]: headerText(eventId),
    ...(partnerId && { [EVENT_HEADERS.partnerId]: partnerId }),
  };
}

export function requestRecord({ url, headers }: HttpRequest, endpoint: DecryptedEndpoint): RequestRecord {
  const shown = Object.entries(headers).filter(([name]) => !EVENT_HEADER_NAMES.includes(name));
  const hidden = [...Object.keys(endpoint.headers ?? {}), ...(endpoint.auth ? ['authorization'] : [])];
  return {
    url: url.origin + url.pathname + url.search,
    requestHeaders: Object.fromEntries([...shown, ...hidden.map((name) => [name, null])]),
  };
}

/** A HEAD request to where this message would go. It carries none of it, so no receiver can act on it. */
export function buildPing(endpoint: DecryptedEndpoint, message: WebhookMessage, now: number): HttpRequest {
  const profile = profileOf(endpoint);
  const headers = { ...USUAL_HEADERS, ...profile.ownHeaders(endpoint, { ...message, id: 'ping' }, now) };
  return { method: 'HEAD', url: profile.urlOf(endpoint, message.messageType), headers, body: '' };
}

/** Signed anew for each attempt. An endpoint that takes batches gets a lone message as a batch too. */
export function buildRequest(endpoint: DecryptedEndpoint, given: WebhookMessage, now: number): HttpRequest {
  const message = endpoint.batch && !given.items ? batchMessage([given]) : given;
  const profile = profileOf(endpoint);
  const signed = profile.sign(endpoint, message, now);
  const headers = {
    ...USUAL_HEADERS,
    ...profile.ownHeaders(endpoint, message, now),
    [STANDARD_HEADERS.id]: message.id,
    ...eventHeaders(message),
    ...signed.headers,
  };
  return { method: 'POST', url: profile.urlOf(endpoint, message.messageType), headers, body: signed.body };
}
