import { createHash } from 'node:crypto';
import { z } from 'zod';
import { SQS_GROUP_ID_LENGTH, SQS_MAX_DELAY_SECONDS } from '../../shared/aws/limits.ts';
import { AwsError, parseOrRefuse } from './aws-error.ts';

const MAX_ATTRIBUTES = 10;
const NOT_XML = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;

const attributeSchema = z.strictObject({
  DataType: z.string().regex(/^(String|Number)(\.|$)/),
  StringValue: z.string().min(1),
});

const outgoingSchema = z.strictObject({
  MessageBody: z.string().min(1),
  DelaySeconds: z.int().min(0).max(SQS_MAX_DELAY_SECONDS).optional(),
  MessageGroupId: z
    .string()
    .max(SQS_GROUP_ID_LENGTH)
    .regex(/^[!-~]+$/, 'Only ASCII letters, digits and punctuation are allowed')
    .optional(),
  MessageAttributes: z
    .record(z.string().regex(/^[\w.-]{1,256}$/), attributeSchema)
    .refine((attributes) => Object.keys(attributes).length <= MAX_ATTRIBUTES, `At most ${MAX_ATTRIBUTES} are allowed`)
    .optional(),
});

export type Outgoing = z.infer<typeof outgoingSchema>;
export type MessageAttributes = NonNullable<Outgoing['MessageAttributes']>;

/** A message as ReceiveMessage gives it. */
export interface Received {
  MessageId: string;
  ReceiptHandle: string;
  Body: string;
  MD5OfBody: string;
  Attributes: Record<string, string>;
  MessageAttributes?: MessageAttributes;
}

export function checkOutgoing(input: unknown, maxBytes: number): Outgoing {
  const message = parseOrRefuse(outgoingSchema, input, 'InvalidParameterValue');
  if (NOT_XML.test(message.MessageBody)) {
    throw new AwsError('InvalidMessageContents', 'The message holds a character that XML does not allow.');
  }
  const bytes = messageBytes(message);
  if (bytes > maxBytes) {
    throw new AwsError('InvalidParameterValue', `The message has ${bytes} bytes, and the queue takes ${maxBytes}.`);
  }
  return message;
}

export function messageBytes({ MessageBody = '', MessageAttributes = {} }: Partial<Outgoing>): number {
  return Object.entries(MessageAttributes).reduce(
    (sum, [name, { DataType, StringValue }]) => sum + Buffer.byteLength(name + DataType + StringValue),
    Buffer.byteLength(MessageBody),
  );
}

export const md5 = (text: string): string => createHash('md5').update(text).digest('hex');
