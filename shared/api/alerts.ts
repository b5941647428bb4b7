import { z } from 'zod';
import { ALERT_KINDS, AUDIENCES, NOTICE_KINDS, RESOLUTIONS, SEND_STATUSES } from '../domain/alerts/alert.ts';
import { integer, nameSchema, timeSchema } from './fields.ts';
import { muteSchema } from './merchants.ts';

/** Nobody should be able to silence the platform and forget about it. */
export const MAX_ALERT_MUTE_MINUTES = 7 * 24 * 60;

const statusSchema = z.enum(['open', 'resolved']);

const sendSchema = z.object({
  to: z.string().meta({ description: 'A phone number, or topic' }),
  audience: z.enum(AUDIENCES),
  status: z.enum(SEND_STATUSES).meta({ description: 'sent: SNS took it. unknown: SNS did not answer' }),
  at: timeSchema,
  tries: z.int(),
  error: z.string().optional(),
  nextTryAt: timeSchema.optional(),
});

export const alertSchema = z
  .object({
    id: z.string(),
    kind: z.enum(ALERT_KINDS),
    status: statusSchema,
    text: z.string().meta({ description: 'The trouble as last seen, in the words of an SMS' }),
    merchantId: z.string().optional(),
    endpointId: z.string().optional(),
    messageType: z.string().optional(),
    cause: z.string().optional(),
    count: z.int().meta({ description: 'Failed attempts, waiting messages, rejections or dead letters' }),
    offenders: z.array(z.object({ name: z.string(), count: z.int() })),
    openedAt: timeSchema,
    lastSeenAt: timeSchema,
    heldUntil: timeSchema
      .optional()
      .meta({ description: 'It is flapping, so nobody is told unless it lasts until then' }),
    resolvedAt: timeSchema.optional(),
    resolution: z.enum(RESOLUTIONS).optional(),
    mute: muteSchema.optional(),
    notices: z
      .array(z.object({ kind: z.enum(NOTICE_KINDS), at: timeSchema, text: z.string(), sends: z.array(sendSchema) }))
      .meta({ description: 'Oldest first. Only the latest reminders are kept' }),
  })
  .meta({ id: 'Alert' });

export const alertFilterShape = { status: statusSchema.optional(), merchantId: nameSchema.optional() };

export const alertMuteRequestSchema = z.strictObject({ minutes: integer(1, MAX_ALERT_MUTE_MINUTES).default(60) });

const usageSchema = z.object({ today: z.int(), perDay: z.int() });

export const alertingSchema = z.object({
  mute: muteSchema.nullable().meta({ description: 'Of all alerts' }),
  merchantSms: usageSchema,
  engineerSms: usageSchema,
});

export type AlertView = z.infer<typeof alertSchema>;
export type Alerting = z.infer<typeof alertingSchema>;
