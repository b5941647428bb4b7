import { exactlyOnce, mergeUpdate, NeedRetry } from 'bmq/consumer';
import { postgresRow } from 'bmq/consumer/postgres';
import { z } from 'zod';
import { consumer, store } from './webhook.ts';

const schema = z.object({ sku: z.string(), count: z.int() });
consumer.on('stock.sold', { schema, mode: exactlyOnce(store) }, ({ data }, tx) =>
  mergeUpdate<{ count: number }>(postgresRow(tx, 'stock', { sku: data.sku }), (stock) => {
    if (!stock) throw new NeedRetry('This product is not listed yet', { afterMs: 60_000 });
    return { count: stock.count - data.count };
  }),
);
