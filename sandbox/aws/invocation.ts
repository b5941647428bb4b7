import { randomUUID } from 'node:crypto';
import type { Context, SQSEvent, SQSRecord } from 'aws-lambda';
import { z } from 'zod';
import { arnOf, REGION } from './account.ts';
import type { Received } from './message.ts';

export interface LocalFunction {
  timeoutMs: number;
  handler(event: SQSEvent, context: Context): Promise<unknown>;
}

const batchResponse = z.object({ batchItemFailures: z.array(z.object({ itemIdentifier: z.string() })).nullish() });

export const functionArn = (name: string): string => arnOf('lambda', `function:${name}`);

export function asRecord(message: Received, queueArn: string): SQSRecord {
  const attributes = Object.entries(message.MessageAttributes ?? {}).map(([name, { DataType, StringValue }]) => [
    name,
    { dataType: DataType, stringValue: StringValue, stringListValues: [], binaryListValues: [] },
  ]);
  return {
    messageId: message.MessageId,
    receiptHandle: message.ReceiptHandle,
    body: message.Body,
    attributes: message.Attributes as unknown as SQSRecord['attributes'],
    messageAttributes: Object.fromEntries(attributes),
    md5OfBody: message.MD5OfBody,
    eventSource: 'aws:sqs',
    eventSourceARN: queueArn,
    awsRegion: REGION,
  };
}

/**
 * The timeout runs on real time, since a jump of the clock gives a handler no time to work.
 * A handler that overruns cannot be stopped as Lambda would stop it; its result is ignored.
 */
export async function invoke(name: string, fn: LocalFunction, records: SQSRecord[]): Promise<unknown> {
  const deadline = performance.now() + fn.timeoutMs;
  const context = {
    functionName: name,
    functionVersion: '$LATEST',
    invokedFunctionArn: functionArn(name),
    memoryLimitInMB: '1024',
    awsRequestId: randomUUID(),
    logGroupName: `/aws/lambda/${name}`,
    logStreamName: 'sandbox',
    callbackWaitsForEmptyEventLoop: true,
    getRemainingTimeInMillis: () => Math.max(0, Math.floor(deadline - performance.now())),
  } as Context;
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`Timed out after ${fn.timeoutMs} ms`)), fn.timeoutMs).unref();
  });
  try {
    return await Promise.race([fn.handler({ Records: records }, context), timeout]);
  } finally {
    clearTimeout(timer);
  }
}

/** The messages that a partial batch response leaves out. One that Lambda cannot read fails the whole batch. */
export function succeeded(batch: Received[], response: unknown): Received[] {
  const failures = batchResponse.parse(response ?? {}).batchItemFailures ?? [];
  const failed = new Set(failures.map(({ itemIdentifier }) => itemIdentifier));
  const ids = new Set(batch.map(({ MessageId }) => MessageId));
  for (const id of failed) if (!ids.has(id)) throw new Error(`The reported failure "${id}" is not in the batch`);
  return batch.filter(({ MessageId }) => !failed.has(MessageId));
}
