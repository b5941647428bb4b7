import type { EventView, OutcomeView } from '../../shared/api/events.ts';
import { link } from '../shell/address.ts';

/** An event's id is any text, so it goes in the query, which the router leaves alone. */
export function eventLink(merchantId: string, id: string, topic?: string, storeId?: string): string {
  return link(`/events/${merchantId}`, { id, topic, storeId });
}

export function failedEventLink({ rejectionId, deadLetterId }: OutcomeView): string | undefined {
  if (rejectionId) return link(`/rejections/${rejectionId}`);
  return deadLetterId && link(`/dead-letters/${deadLetterId}`);
}

/** An event that names no merchant has no page of its own. Its rejection or dead letter shows all there is. */
export function listedEventLink({ merchantId, storeId, id, topic, outcomes }: EventView): string | undefined {
  return merchantId ? eventLink(merchantId, id, topic, storeId) : outcomes.map(failedEventLink).find(Boolean);
}
