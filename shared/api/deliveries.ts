import { z } from 'zod';
import { LANES } from '../domain/queues/lanes.ts';
import { eventIdSchema, nameSchema, timeSchema } from './fields.ts';
import { periodShape } from './moment.ts';

export const deliveryStatusSchema = z.enum(['retrying', 'held', 'delivered', 'dead']);

export const referencesSchema = z
  .array(z.string())
  .readonly()
  .optional()
  .meta({ description: "The values at its type's referencePaths. A merchant key gets those that were sent to it" });

export const storeIdSchema = nameSchema.optional().meta({ description: "In a partner's log: whose event it is" });

export const erasedAtSchema = timeSchema.optional().meta({ description: 'When its data and replies were erased' });

export const waitsForSchema = z
  .object({
    eventId: z.string(),
    deliveryId: z.string().optional().meta({ description: 'Absent while that event has no outcome' }),
  })
  .meta({ description: 'Where one event or delivery is read: the earlier event of its orderKey that it waits for' });

const attemptSchema = z.object({
  at: timeSchema,
  lane: z.enum(LANES),
  httpStatus: z.int().nullable(),
  latencyMs: z.number(),
  error: z.string().nullable(),
  batchSize: z
    .int()
    .optional()
    .meta({ description: 'The number of items in its request, if its endpoint takes batches' }),
  url: z.string().optional().meta({ description: 'What was called, whatever the endpoint has become since' }),
  requestHeaders: z
    .record(z.string(), z.string().nullable())
    .optional()
    .meta({ description: "As they were sent. The values of the endpoint's own headers and credentials are null" }),
});

export const deliverySchema = z
  .object({
    id: z.string().meta({ description: 'The webhook-id of every attempt' }),
    eventId: z.string(),
    messageType: z.string(),
    endpointId: z.string(),
    status: deliveryStatusSchema,
    attempts: z.array(attemptSchema),
    merchantId: z.string().meta({ description: 'Who receives it' }),
    storeId: storeIdSchema,
    topic: z.string(),
    ruleVersion: z.int(),
    inRollout: z.boolean().optional().meta({ description: "A rollout's rule stood in for that version's" }),
    references: referencesSchema,
    reason: z.string().optional().meta({
      description:
        'Why it is dead or its replay failed, or paused, disabled, circuit-open, throttled, rate-limited, scheduled, earlier-event, awaiting-batch, awaiting-poll or awaiting-ack',
    }),
    waitsFor: waitsForSchema.optional(),
    deliverAt: timeSchema.optional().meta({ description: 'As its event was published with' }),
    nextAttemptAt: timeSchema.optional(),
    deliveredAt: timeSchema.optional().meta({ description: 'When the merchant last took it' }),
    replaying: z.boolean().optional().meta({ description: 'It was delivered, and is being sent again' }),
    discarded: z.boolean().optional(),
    cancelled: z.boolean().optional(),
    erasedAt: erasedAtSchema,
    atMostOnce: z.boolean().optional(),
    corrects: z.string().optional().meta({ description: 'The delivery that this one replaces' }),
    createdAt: timeSchema,
    updatedAt: timeSchema,
  })
  .meta({ id: 'Delivery' });

export const deliveryDetailSchema = z.object({
  ...deliverySchema.shape,
  attempts: z.array(attemptSchema.extend({ reply: z.string().optional() })),
  body: z.string().optional().meta({ description: 'The text that is sent; for jddj, its jd_param_json' }),
  withheld: z
    .boolean()
    .optional()
    .meta({ description: 'For a merchant key, in place of the body: the platform has not let it go' }),
  sourceData: z.string().optional().meta({ description: 'The data before the rule, as JSON text. For admins only' }),
});

export const deliveryFilterShape = {
  status: deliveryStatusSchema.optional(),
  messageType: nameSchema.optional(),
  endpointId: nameSchema.optional(),
  storeId: storeIdSchema,
  eventId: eventIdSchema.optional(),
  ...periodShape,
};

export const waitingSchema = z.object({
  count: z.int().meta({ description: 'Deliveries that are held or retrying' }),
  isComplete: z
    .boolean()
    .meta({ description: 'False if there were too many to count. There are then at least so many' }),
});

export type WaitsFor = z.infer<typeof waitsForSchema>;
export type Waiting = z.infer<typeof waitingSchema>;
export type DeliveryView = z.infer<typeof deliverySchema>;
export type DeliveryDetail = z.infer<typeof deliveryDetailSchema>;
