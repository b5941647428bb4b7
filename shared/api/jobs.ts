import { z } from 'zod';
import { UNSENT_OUTCOMES } from '../domain/events/outcome.ts';
import { JOB_ACTIONS, JOB_STATUSES, MAX_FOLLOWED, SKIP_REASONS } from '../domain/jobs/job.ts';
import { deliveryStatusSchema, storeIdSchema as storeId } from './deliveries.ts';
import { outcomeCountsSchema } from './events.ts';
import { eventIdSchema, nameSchema, searchValueSchema, timeSchema } from './fields.ts';
import { actorSchema } from './keys.ts';
import { momentSchema, periodShape } from './moment.ts';

const flag = (description: string) => z.boolean().optional().meta({ description });

const common = {
  messageType: nameSchema.optional(),
  ...periodShape,
  dryRun: flag('Counts and changes nothing'),
};
const merchantId = nameSchema.optional();
const endpointId = nameSchema.optional();
const eventId = eventIdSchema.optional().meta({ description: 'Needs merchantId' });
const published = { publishedSince: momentSchema.optional(), publishedUntil: momentSchema.optional() };
const includeAtMostOnce = flag('Also sends again at-most-once deliveries that may have arrived');
const recovery = {
  ...common,
  endpointId,
  storeId,
  eventId,
  includeAtMostOnce,
  includeDiscarded: flag('Also takes what was discarded or replaced by a correction'),
};
const unsent = {
  outcome: z.enum(UNSENT_OUTCOMES).optional(),
  includeDeletedEndpoints: flag('Also takes the events whose delivery ended because its endpoint was deleted'),
};

export const recoverRequestSchema = z.strictObject({ ...recovery, ...published, since: momentSchema });

export const jobRequestSchema = z.discriminatedUnion(
  'action',
  [
    z.strictObject({ action: z.literal('recover'), merchantId, ...recovery, ...published }),
    z.strictObject({
      action: z.literal('discard'),
      merchantId,
      endpointId,
      storeId,
      eventId,
      ...common,
      status: deliveryStatusSchema.extract(['retrying', 'held']).optional(),
    }),
    z.strictObject({
      action: z.literal('reconvert'),
      merchantId,
      ...recovery,
      messageType: nameSchema,
      status: deliveryStatusSchema.optional(),
    }),
    z.strictObject({ action: z.literal('replay-unsent'), merchantId, ...common, ...unsent }),
    z.strictObject({ action: z.literal('replay-rejections'), merchantId, ...common }),
    z.strictObject({ action: z.literal('dismiss-rejections'), merchantId, ...common }),
    z.strictObject({ action: z.literal('redrive-dead-letters'), merchantId, ...common }),
    z
      .strictObject({
        action: z.literal('erase'),
        merchantId,
        q: searchValueSchema.optional().meta({ description: 'As in GET /v1/events. It is kept nowhere' }),
        ...periodShape,
        dryRun: common.dryRun,
      })
      .refine((request) => (request.merchantId ?? request.q) !== undefined, {
        path: ['merchantId'],
        error: 'say what to erase, with a merchantId, a q or both',
      }),
  ],
  {
    error: `expected an object whose action is ${JOB_ACTIONS.filter((name) => name !== 'abandon' && name !== 'broadcast').join(', ')}`,
  },
);

export const jobSchema = z
  .object({
    id: z.string(),
    action: z
      .enum(JOB_ACTIONS)
      .meta({ description: 'bmq starts abandon itself, when an endpoint is deleted or a store unlinked' }),
    status: z.enum(JOB_STATUSES).meta({ description: 'failed: its steps got no further for about two hours' }),
    processed: z.int().meta({ description: 'Acted on, or in a dry run counted' }),
    skipped: z.int().meta({ description: 'Matched the filter and were left as they were' }),
    skipReasons: z.partialRecord(z.enum(SKIP_REASONS), z.int()).optional(),
    outcomes: outcomeCountsSchema.optional(),
    results: z
      .object({ delivered: z.int(), failedAgain: z.int(), waiting: z.int(), ended: z.int() })
      .optional()
      .meta({ description: `Not in lists: how the first ${MAX_FOLLOWED} deliveries of a recovery stand now` }),
    startedBy: actorSchema.optional().meta({ description: "A merchant key is not shown an operator's" }),
    progress: z.number().meta({ description: 'From 0 to 1' }),
    lastError: z.string().optional().meta({ description: 'Why the last step failed' }),
    dryRun: z.boolean(),
    filter: z.object({
      merchantId,
      endpointId,
      storeId,
      topic: z.string().optional().meta({ description: 'Of a broadcast' }),
      eventId: z.string().optional(),
      messageType: common.messageType,
      status: deliveryStatusSchema.optional(),
      byValue: flag('It erases only the events that hold the value which it was given'),
      since: timeSchema.optional(),
      until: timeSchema,
      publishedSince: timeSchema.optional(),
      publishedUntil: timeSchema.optional(),
      includeAtMostOnce,
      includeDiscarded: recovery.includeDiscarded,
      ...unsent,
    }),
    createdAt: timeSchema,
    updatedAt: timeSchema,
  })
  .meta({ id: 'Job' });

export type JobInput = z.input<typeof jobRequestSchema>;
export type JobView = z.infer<typeof jobSchema>;
