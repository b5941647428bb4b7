import { idempotent } from 'bmq/consumer';
import { redisStore } from 'bmq/consumer/redis';
import { createClient } from 'redis';
import { z } from 'zod';
import { consumer } from './webhook.ts';

const redis = await createClient().on('error', console.error).connect();

consumer.on(
  'order.statusChanged',
  {
    schema: z.object({ billId: z.string(), status: z.int() }),
    mode: idempotent(redisStore(redis)),
    key: (data) => [data.billId, data.status],
  },
  ({ data }) => console.log('Printing a ticket for', data.billId),
);
