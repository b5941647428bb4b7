import { z } from 'zod';
import { PermanentError } from '../core/errors.ts';
import { parseExactJson } from '../core/exact-json.ts';
import type { Incoming } from '../core/message.ts';

const id = z.union([z.string().min(1), z.number().transform(String)]);

const envelope = z.object({ type: z.string(), timestamp: z.string().optional(), data: z.unknown() });

const queuedEnvelope = envelope.extend({ id: id.optional() });

const busEvent = z.object({ id, 'detail-type': z.string(), time: z.string().optional(), detail: z.unknown() });

export function fromEnvelope(body: unknown): Omit<Incoming, 'id'> {
  const parsed = envelope.safeParse(body);
  if (!parsed.success) throw new PermanentError('The body is not of the form {type, timestamp, data}');
  return parsed.data;
}

function fromBusEvent(event: z.infer<typeof busEvent>): Incoming {
  return { id: event.id, type: event['detail-type'], timestamp: event.time, data: event.detail };
}

export function fromQueueBody(text: string, messageId: string): Incoming {
  const body = parseExactJson(text);
  const event = busEvent.safeParse(body);
  if (event.success) return fromBusEvent(event.data);
  const { data: queued } = queuedEnvelope.safeParse(body);
  if (!queued) throw new PermanentError('The body is neither an EventBridge event nor {type, data, id?, timestamp?}');
  return { ...queued, id: queued.id ?? messageId };
}
