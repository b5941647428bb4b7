import { setTimeout as sleep } from 'node:timers/promises';
import { SQS } from '@aws-sdk/client-sqs';
import { beforeAll, describe, expect, it } from 'vitest';
import { exactlyOnce, mergeUpdate, NeedRetry, PermanentError, sqsHandler } from '../../consumer/consumer.ts';
import { dynamoStore } from '../../consumer/dynamodb.ts';
import { addOne, rowContract } from '../consumer/contracts/rows.ts';
import { storeContract } from '../consumer/contracts/store.ts';
import { concurrentTransactionContract, transactionContract } from '../consumer/contracts/transactions.ts';
import { contentsOf, dynamoBackend } from '../consumer/support/backends.ts';
import { consumerOf, gate, message, throwing } from '../consumer/support/fixtures.ts';
import { startMiniStack } from '../support/ministack.ts';

const live = {};
beforeAll(async () => {
  const { endpoint, stop } = await startMiniStack();
  live.sqs = new SQS({ endpoint });
  Object.assign(live, await dynamoBackend(endpoint));
  return stop;
});

describe('DynamoDB on MiniStack', () => {
  for (const contract of [storeContract, rowContract, transactionContract, concurrentTransactionContract]) {
    contract(() => live);
  }

  it('commits nothing for a handler that outlived its lease and was overtaken', async () => {
    const mode = exactlyOnce(dynamoStore(live.client, { table: 'keys', leaseMs: 20 }));
    const [entered, finish] = [gate(), gate()];
    const slowHandler = async (_message, tx) => {
      await mergeUpdate(live.row('slow', tx), addOne);
      entered.open();
      await finish.opened;
    };
    const copy = message();
    const slow = consumerOf(slowHandler, { mode }).handle(copy);
    await entered.opened;
    await sleep(40);
    expect(await consumerOf(Boolean, { mode }).handle(copy)).toEqual({ status: 'processed' });
    finish.open();
    expect([await slow, await contentsOf(live.row('slow'))]).toEqual([{ status: 'duplicate' }, undefined]);
  });
});

describe('SQS on MiniStack', () => {
  const createQueue = async (QueueName) => (await live.sqs.createQueue({ QueueName })).QueueUrl;
  const receive = async (QueueUrl) => {
    const request = { QueueUrl, WaitTimeSeconds: 10, VisibilityTimeout: 600, MessageAttributeNames: ['All'] };
    return (await live.sqs.receiveMessage(request)).Messages[0];
  };

  /** Passes one real message to a handler that throws `error`, as a mapping would. */
  async function failOnce(name, error) {
    const [QueueUrl, deadLetterQueueUrl] = [await createQueue(name), await createQueue(`${name}-dead`)];
    await live.sqs.sendMessage({ QueueUrl, MessageBody: JSON.stringify(message()) });
    const { MessageId: messageId, ReceiptHandle: receiptHandle, Body: body } = await receive(QueueUrl);
    const { Attributes } = await live.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['QueueArn'] });
    const lambda = sqsHandler(consumerOf(throwing(error)), { client: live.sqs, deadLetterQueueUrl });
    await lambda({
      Records: [{ messageId, receiptHandle, body, eventSourceARN: Attributes.QueueArn, attributes: {} }],
    });
    return { QueueUrl, deadLetterQueueUrl, body };
  }

  it('delivers again at the time that NeedRetry gave', async () => {
    const { QueueUrl, body } = await failOnce('later', new NeedRetry('locked', { afterMs: 1_000 }));
    expect((await receive(QueueUrl)).Body).toBe(body);
  });

  it('keeps a rejected message in the dead-letter queue', async () => {
    const { deadLetterQueueUrl, body } = await failOnce('never', new PermanentError('no such store'));
    const expected = { Body: body, MessageAttributes: { 'bmq-reason': { StringValue: 'no such store' } } };
    expect(await receive(deadLetterQueueUrl)).toMatchObject(expected);
  });
});
