import { z } from 'zod';
import {
  SQS_MAX_DELAY_SECONDS,
  SQS_MAX_RETENTION_SECONDS,
  SQS_MAX_VISIBILITY_SECONDS,
  SQS_MAX_WAIT_SECONDS,
  SQS_MESSAGE_BYTES,
} from '../../shared/aws/limits.ts';
import { AwsError, parseOrRefuse } from './aws-error.ts';

const whole = (min: number, max: number) => z.coerce.number().int().min(min).max(max);

/** An attribute that holds JSON, or is empty to remove it. */
const document = <T>(schema: z.ZodType<T>) =>
  z.preprocess((text: string, context) => {
    try {
      return text === '' ? undefined : JSON.parse(text);
    } catch {
      context.addIssue('Not valid JSON');
    }
  }, schema.optional());

const settingsSchema = z.object({
  DelaySeconds: whole(0, SQS_MAX_DELAY_SECONDS),
  MaximumMessageSize: whole(1024, SQS_MESSAGE_BYTES),
  MessageRetentionPeriod: whole(60, SQS_MAX_RETENTION_SECONDS),
  ReceiveMessageWaitTimeSeconds: whole(0, SQS_MAX_WAIT_SECONDS),
  VisibilityTimeout: whole(0, SQS_MAX_VISIBILITY_SECONDS),
  SqsManagedSseEnabled: z.stringbool(),
  RedrivePolicy: document(z.object({ deadLetterTargetArn: z.string(), maxReceiveCount: whole(1, 1000) })).optional(),
  Policy: document(z.looseObject({})).optional(),
});

export type QueueSettings = z.infer<typeof settingsSchema>;

const changesSchema = settingsSchema.partial();

export const DEFAULT_SETTINGS: QueueSettings = {
  DelaySeconds: 0,
  MaximumMessageSize: SQS_MESSAGE_BYTES,
  MessageRetentionPeriod: 4 * 86_400,
  ReceiveMessageWaitTimeSeconds: 0,
  VisibilityTimeout: 30,
  SqsManagedSseEnabled: true,
};

export function settingsFrom(attributes: Record<string, string>): Partial<QueueSettings> {
  const unknown = Object.keys(attributes).find((name) => !Object.hasOwn(settingsSchema.shape, name));
  if (unknown) throw new AwsError('InvalidAttributeName', `The sandbox has no queue attribute ${unknown}.`);
  return parseOrRefuse(changesSchema, attributes, 'InvalidAttributeValue');
}

export function attributesFrom(values: Record<string, unknown>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}
