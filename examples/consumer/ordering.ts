import { stateGuard } from 'bmq/consumer';
import { postgresRow } from 'bmq/consumer/postgres';
import { z } from 'zod';
import { consumer, pool } from './webhook.ts';

const lifecycle = stateGuard({
  initial: 'created',
  transitions: { created: ['paid', 'cancelled'], paid: ['shipped', 'cancelled'] },
});

const schema = z.object({ id: z.string(), status: z.string(), note: z.string() });
consumer.on('order.moved', { schema }, async ({ data }) => {
  await lifecycle.apply(postgresRow(pool, 'orders', { id: data.id }), data.status, { note: data.note });
});
