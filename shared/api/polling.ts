import { z } from 'zod';
import { MAX_BATCH_ITEMS } from '../domain/delivery/item-batch.ts';
import { boundedList } from '../domain/json/bounded-list.ts';
import { integer, timeSchema } from './fields.ts';

const MAX_LEASE_SECONDS = 3600;

export const pollRequestSchema = z.strictObject({
  limit: integer(1, MAX_BATCH_ITEMS).default(50),
  leaseSeconds: integer(1, MAX_LEASE_SECONDS)
    .default(60)
    .meta({ description: 'What is not acknowledged by then comes again' }),
});

export const pollResultSchema = z.object({
  items: z.array(
    z.object({
      id: z.string().meta({ description: 'Its webhook-id' }),
      type: z.string(),
      timestamp: timeSchema,
      merchantId: z.string().optional().meta({ description: 'For a partner: whose event it is' }),
      orderGroup: z
        .string()
        .optional()
        .meta({ description: 'For an ordered endpoint: the same for all events of one orderKey' }),
      data: z.unknown(),
    }),
  ),
});

const idsSchema = boundedList(z.array(z.string().trim().min(1).max(100)), MAX_BATCH_ITEMS, 'ids');

export const ackRequestSchema = z.strictObject({
  ids: idsSchema.meta({ description: 'Those that were handled' }),
  rejectedIds: idsSchema.optional().meta({ description: 'Those that can never be handled. They become dead' }),
});

export const ackResultSchema = z.object({
  acknowledged: z.int().meta({ description: 'How many of ids are delivered, now or from before' }),
  unknownIds: z.array(z.string()).meta({ description: 'Those that this endpoint has not been given' }),
});
