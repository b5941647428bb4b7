// As a namespace, so that the bundle leaves out what is not used.
import * as z from 'zod';
import { PermanentError } from '../core/errors.ts';
import { parseExactJson } from '../core/exact-json.ts';
import type { Incoming } from '../core/message.ts';

const id = z.union([z.string().min(1), z.number().transform(String)]);

const envelope = z.object({ type: z.string(), timestamp: z.string().optional(), data: z.unknown() });

const webhookEnvelope = envelope.extend({ merchantId: id.optional() });

const itemsEnvelope = z.object({ items: z.array(webhookEnvelope.extend({ id, orderGroup: z.string().optional() })) });

const queuedEnvelope = envelope.extend({ id: id.optional() });

const busEvent = z.object({
  id,
  source: z.string().optional(),
  'detail-type': z.string(),
  time: z.string().optional(),
  detail: z.unknown(),
});

/** What bmq's API puts on the bus: the publisher's own id, and the data as base64 so that the bus cannot respell it. */
const publication = z.object({
  '@format': z.literal(1),
  id,
  merchantId: id.optional(),
  at: z.number(),
  data: z.base64(),
});

/** bmq proves a new route with events that are meant for nobody. */
const canary = z.object({ '@canary': z.object({}) });

/** Those that share an `orderGroup` must be handled one after the other. */
export type Item = Incoming & { readonly orderGroup?: string | undefined };

const OWN_SOURCE_PREFIX = 'bmq:';

export function fromEnvelope(body: unknown): Omit<Incoming, 'id'> {
  const parsed = webhookEnvelope.safeParse(body);
  if (!parsed.success) throw new PermanentError('The body is not of the form {type, timestamp, data}');
  return parsed.data;
}

/** The messages of a batch or of a poll's answer. Undefined for any other body. */
export function fromItems(body: unknown): Item[] | undefined {
  return itemsEnvelope.safeParse(body).data?.items;
}

function fromBusEvent(event: z.infer<typeof busEvent>): Incoming | undefined {
  const { 'detail-type': type, source, detail } = event;
  if (!source?.startsWith(OWN_SOURCE_PREFIX)) return { id: event.id, type, timestamp: event.time, data: detail };
  if (canary.safeParse(detail).success) return undefined;
  const { data: own } = publication.safeParse(detail);
  if (!own) throw new PermanentError('The event is from bmq, but not in format 1, which this library reads');
  const data = parseExactJson(Buffer.from(own.data, 'base64').toString());
  return { id: own.id, type, timestamp: new Date(own.at).toISOString(), merchantId: own.merchantId, data };
}

/** Undefined for a body that needs no handling. */
export function fromQueueBody(text: string, messageId: string): Incoming | undefined {
  const body = parseExactJson(text);
  const event = busEvent.safeParse(body);
  if (event.success) return fromBusEvent(event.data);
  const { data: queued } = queuedEnvelope.safeParse(body);
  if (!queued) throw new PermanentError('The body is neither an EventBridge event nor {type, data, id?, timestamp?}');
  return { ...queued, id: queued.id ?? messageId };
}
