import type { Converter } from '../domain/config/applied-rule.ts';
import { attribute } from '../domain/events/attribution.ts';
import type { Publication } from '../domain/events/bus-event.ts';
import { checkedData } from '../domain/events/event-data.ts';
import { JsonError, parseJson } from '../domain/json/exact-json.ts';
import type { QueueRecord } from './queues.ts';
import type { Source } from './sources.ts';

/** Far more than SNS puts around a message. */
const MAX_NOTIFICATION_VALUES = 10_000;

/** A message of another topic or queue, under the id that every redelivery of it shares. */
export function readUpstream({ body, messageId, attributes }: QueueRecord, { topic, sns }: Source): Publication {
  const { id, data } = (sns && notificationIn(body)) || { id: messageId, data: body };
  return { topic, id, data, at: Number(attributes.SentTimestamp), usePaths: true };
}

/** The merchant that all of the topic's types find in the data. It lets a key account's rule match the opaque event. */
export function agreedMerchant({ id, data }: Publication, types: readonly Converter[]): string | undefined {
  if (unlessUnreadable(() => checkedData(data)) === undefined) return undefined;
  const merchantIds = new Set(types.map(({ definition }) => attribute({ id, data }, definition, types).merchantId));
  return merchantIds.size === 1 ? [...merchantIds][0] : undefined;
}

/** Undefined once somebody has switched the subscription to raw delivery: the body is then the message itself. */
function notificationIn(body: string): Pick<Publication, 'id' | 'data'> | undefined {
  const envelope = unlessUnreadable(() => parseJson(body, { maxValues: MAX_NOTIFICATION_VALUES }));
  if (!(envelope instanceof Map) || envelope.get('Type') !== 'Notification') return undefined;
  const [id, data] = [envelope.get('MessageId'), envelope.get('Message')];
  return typeof id === 'string' && typeof data === 'string' ? { id, data } : undefined;
}

/** What is not JSON is forwarded all the same, and the deliver function keeps it as a rejection. */
function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
