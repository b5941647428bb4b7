import { beforeEach } from 'vitest';
import { useEvents } from '../events/support.ts';

/** The type `order`, the partner `erp` with one endpoint, and its stores `a` and `b`, which have none. */
export function usePartner(definition = {}) {
  const bmq = useEvents();
  beforeEach(async () => {
    await bmq.addType('order', definition);
    bmq.erp = await bmq.addMerchant('erp');
    bmq.link = (storeId, ...partners) => bmq.ok('PUT', `/v1/merchants/${storeId}`, { partners });
    for (const storeId of ['a', 'b']) await bmq.link(storeId, 'erp');
  });
  return bmq;
}

export const storesOf = (requests) => requests.map(({ body }) => JSON.parse(body).merchantId).sort();
