import { z } from 'zod';
import { dataSchema, eventIdSchema, nameSchema } from './fields.ts';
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
  })
  .meta({ id: 'Event' });

export const broadcastSchema = eventSchema.omit({ merchantId: true });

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
