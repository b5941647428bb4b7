import middy from '@middy/core';
import sqsPartialBatchFailure from '@middy/sqs-partial-batch-failure';
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import type { Log } from '../log.ts';

export type SqsHandler = (event: SQSEvent, context: Context) => Promise<SQSBatchResponse>;

/** Settles each record of a batch, in order. A rejected record comes again; the others are deleted. */
export type BatchWork = (records: SQSRecord[], context: Context) => Promise<PromiseSettledResult<unknown>[]>;

export function sqsHandler(log: Log, work: BatchWork): SqsHandler {
  const logger = (error: unknown, { messageId }: SQSRecord): void =>
    log.error('A message will come again', { messageId, error });
  const handler = middy<SQSEvent, unknown>()
    .use(sqsPartialBatchFailure({ logger }))
    .handler(({ Records }, context) => work(Records, context));
  return handler as SqsHandler;
}
