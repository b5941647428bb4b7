import type { DeliveryView } from '../../shared/api/deliveries.ts';
import type { EventDetail, ReplayResultView } from '../../shared/api/events.ts';
import { ApiFailure, call } from '../api/client.ts';
import { api, withQuery } from '../api/resources.ts';
import { deliveriesOfEvent } from './event-deliveries.ts';
import { type Replayed, startedBetween } from './replay-words.ts';

interface Subject {
  /** Whose event it is. */
  readonly merchantId?: string | undefined;
  readonly eventId?: string | undefined;
  readonly topic?: string | undefined;
}

/** Undefined if they cannot be told, which must not make a replay look as if it had failed. */
async function deliveriesOf({ merchantId, eventId, topic }: Subject): Promise<DeliveryView[] | undefined> {
  if (merchantId === undefined || eventId === undefined) return undefined;
  const { path, query } = api.event(merchantId, eventId, { topic, storeId: merchantId });
  try {
    const { items } = await call<EventDetail>('GET', withQuery(path, query));
    return (await Promise.all(items.map(deliveriesOfEvent))).flat();
  } catch (error) {
    if (error instanceof ApiFailure) return error.status === 404 ? [] : undefined;
    throw error;
  }
}

/** The API says `routed` also where every endpoint has had the event, so its deliveries are compared to tell. */
export async function replay(subject: Subject, url: string, amendment?: unknown): Promise<Replayed> {
  const before = await deliveriesOf(subject);
  const { outcomes } = await call<ReplayResultView>('POST', url, amendment);
  const after = await deliveriesOf(subject);
  // A corrected rule can find another merchant or id in the event, and its deliveries are then elsewhere.
  return { outcomes, started: before && after?.length ? startedBetween(before, after) : undefined };
}
