import { SQSClient } from '@aws-sdk/client-sqs';
import type { SQSHandler } from 'aws-lambda';
import { sqsHandler } from 'bmq/consumer';
import { consumer } from './webhook.ts';

export const handler: SQSHandler = sqsHandler(consumer, {
  client: new SQSClient(),
  deadLetterQueueUrl: process.env.DEAD_LETTER_QUEUE_URL,
});
