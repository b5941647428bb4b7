import { createServer } from 'node:http';
import { createConsumer, exactlyOnce, nodeListener, webhookReceiver } from 'bmq/consumer';
import { postgresStore } from 'bmq/consumer/postgres';
import { Pool } from 'pg';
import { z } from 'zod';

export const pool = new Pool().on('error', console.error);
export const store = postgresStore(pool);
await store.createTable();

export const consumer = createConsumer({ name: 'shop' });

const schema = z.object({ accountId: z.string(), cents: z.int() });
consumer.on('order.paid', { schema, mode: exactlyOnce(store) }, async ({ data }, tx) => {
  await tx.query('UPDATE accounts SET cents = cents + $1 WHERE id = $2', [data.cents, data.accountId]);
});

export const receiver = webhookReceiver(consumer, { secret: process.env.WEBHOOK_SECRET });
createServer(nodeListener(receiver)).listen(3000);
