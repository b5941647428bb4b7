import { z } from 'zod';
import { dataSchema, eventIdSchema, nameSchema, orderKeySchema } from './fields.ts';
import { momentSchema } from './moment.ts';
import { problemSchema } from './problem.ts';

export const MAX_BATCH_EVENTS = 100;
/** Lambda takes 6 MB, and a body reaches it as base64. */
export const MAX_BATCH_BYTES = 4 * 1024 * 1024;

export const eventSchema = z
  .strictObject({
    topic: nameSchema,
    merchantId: nameSchema,
    id: eventIdSchema.nullish().meta({ description: 'The same id again is not delivered again. Default: a UUID' }),
    data: dataSchema,
    orderKey: orderKeySchema.nullish().meta({
      description: 'Such as an order number. An ordered endpoint gets the events of one merchant and key in order',
    }),
    deliverAt: momentSchema
      .nullish()
      .meta({ description: 'It is not sent before this time, up to 30 days ahead, and can be cancelled until it is' }),
  })
  .refine(
    ({ orderKey, deliverAt }) => (orderKey ?? undefined) === undefined || (deliverAt ?? undefined) === undefined,
    {
      path: ['deliverAt'],
      error: 'a delayed event cannot have an orderKey, since every later event of that key would wait for it',
    },
  )
  .meta({ id: 'Event' });

export const cancelResultSchema = z.object({ id: z.string(), topic: z.string(), cancelled: z.literal(true) });

export const broadcastSchema = z.strictObject({ topic: nameSchema, id: eventSchema.shape.id, data: dataSchema });

export const acceptedSchema = z.object({ id: z.string() });

export const batchSchema = z.strictObject({
  events: z
    .array(z.unknown())
    .max(MAX_BATCH_EVENTS)
    .meta({ items: { $ref: '#/components/schemas/Event' }, description: 'Each is judged by itself' }),
});

export const batchResultSchema = z.object({
  items: z.array(z.union([acceptedSchema, z.object({ error: problemSchema })])),
});

export type BatchResult = z.infer<typeof batchResultSchema>;
