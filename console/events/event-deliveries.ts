import type { DeliveryView } from '../../shared/api/deliveries.ts';
import type { EventView } from '../../shared/api/events.ts';
import type { List } from '../../shared/api/lists.ts';
import { call } from '../api/client.ts';
import { api, withQuery } from '../api/resources.ts';

/** Above 20 endpoints for each of 20 types. */
const MOST_DELIVERIES = 500;

/** An event's deliveries in full, from the log of its merchant and from those of that merchant's partners. */
export async function deliveriesOfEvent({
  id: eventId,
  merchantId = '',
  storeId,
  outcomes,
}: EventView): Promise<DeliveryView[]> {
  const routed = outcomes.flatMap(({ deliveries = [] }) => deliveries);
  const pages = [...new Set(routed.map(({ partnerId }) => partnerId))].map((partnerId) => {
    const filter = { eventId, storeId: partnerId ? merchantId : storeId, limit: MOST_DELIVERIES };
    const { path, query } = api.deliveries(partnerId ?? merchantId, filter);
    return call<List<DeliveryView>>('GET', withQuery(path, query));
  });
  const ids = new Set(routed.map(({ id }) => id));
  return (await Promise.all(pages)).flatMap(({ items }) => items.filter(({ id }) => ids.has(id)));
}
