import { z } from 'zod';
import { MAX_PARTNERS } from '../domain/config/partners.ts';
import { DEFAULT_CONCURRENCY } from '../domain/queues/lanes.ts';
import { endpointSchema } from './endpoints.ts';
import {
  concurrencySchema,
  idsSchema,
  ignoring,
  integer,
  labelSchema,
  nameSchema,
  nameSearchSchema,
  timeSchema,
  versionedShape,
} from './fields.ts';
import { phonesSchema } from './phones.ts';

export const MAX_MERCHANT_BYTES = 64 * 1024;
export const MAX_LISTED_IDS = 50;
export const MAX_MUTE_MINUTES = 365 * 24 * 60;

const tierSchema = z.enum(['regular', 'key']);

const settingsShape = {
  name: labelSchema.optional(),
  tier: tierSchema.default('regular'),
  phones: phonesSchema,
  partners: idsSchema(MAX_PARTNERS).default([]).meta({
    description: "The ids of other merchants, such as an ERP vendor, whose endpoints also get this merchant's events",
  }),
  concurrency: z
    .strictObject({
      dedicated: concurrencySchema.default(DEFAULT_CONCURRENCY.dedicated),
      retry: concurrencySchema.default(DEFAULT_CONCURRENCY.retry),
    })
    .optional()
    .meta({ description: 'Of its own queues, while its tier is key' }),
};

export const pauseSchema = z.object({ messageType: z.string(), at: timeSchema });
export const pinRequestSchema = z.strictObject({ degraded: z.boolean() });
export const pinSchema = z.object({ messageType: z.string(), degraded: z.boolean() });
export const muteRequestSchema = z.strictObject({
  minutes: integer(1, MAX_MUTE_MINUTES).optional().meta({ description: 'Default: until it is lifted' }),
});
export const muteSchema = z.object({ at: timeSchema, until: timeSchema.optional() });

const readOnlyShape = {
  id: z.string(),
  channel: z.enum(['provisioning', 'active', 'failed']).optional().meta({ description: 'Of a key account' }),
  channelReason: z.string().optional().meta({ description: 'Why its channel failed' }),
  endpointCount: z.int(),
  pauses: z.array(pauseSchema),
  pins: z.array(pinSchema),
  mutes: z.object({ operator: muteSchema.optional(), merchant: muteSchema.optional() }),
  degraded: z.array(z.string()).meta({ description: 'The message types that go through the degraded lane now' }),
  ...versionedShape,
};

export const merchantInputSchema = ignoring(readOnlyShape, z.strictObject(settingsShape));

export const merchantSchema = z.object({ ...readOnlyShape, ...settingsShape }).meta({ id: 'Merchant' });

export const listedMerchantSchema = z.object({
  ...merchantSchema.shape,
  endpoints: z.array(endpointSchema).optional(),
});

export const merchantFilterShape = {
  search: nameSearchSchema.optional(),
  ids: z
    .string()
    .transform((text) => text.split(',').map((id): z.input<typeof nameSchema> => id.trim()))
    .pipe(z.array(nameSchema).max(MAX_LISTED_IDS))
    .optional()
    .meta({ type: 'string', description: `Only these, separated by commas. At most ${MAX_LISTED_IDS}` }),
  subscribesTo: nameSchema.optional().meta({ description: 'A message type that one of its endpoints takes' }),
  partner: nameSchema.optional().meta({ description: 'Only the stores of this partner' }),
  tier: tierSchema.optional(),
  include: z.enum(['endpoints']).optional(),
};

export const degradedSchema = z.object({
  merchantId: z.string(),
  merchantName: z.string().optional(),
  messageType: z.string(),
  pinned: z.boolean(),
  since: timeSchema.optional().meta({ description: 'When it was found slow' }),
});

export type MerchantView = z.infer<typeof merchantSchema>;
export type ListedMerchant = z.infer<typeof listedMerchantSchema>;
export type MuteView = z.infer<typeof muteSchema>;
export type Degraded = z.infer<typeof degradedSchema>;
