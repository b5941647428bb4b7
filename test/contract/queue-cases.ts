import { paginateListQueues } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import * as limits from '../../shared/aws/limits.ts';
import { uniqueName } from './clients.ts';
import { refused } from './refusals.ts';

const INVALID = 'InvalidParameterValue';
const WAIT = { WaitTimeSeconds: 10 };
const onQueue = (call) => async (aws) => call(await aws.createQueue(), aws);
const bodies = (count, MessageBody = 'x') => Array.from({ length: count }, () => ({ MessageBody }));

export const queueCases = {
  'a queue keeps its attributes and is found by name': async ({ sqs, createQueue }) => {
    const given = { VisibilityTimeout: '180', MessageRetentionPeriod: '1209600', SqsManagedSseEnabled: 'true' };
    const queue = await createQueue(given);
    await sqs.setQueueAttributes({ QueueUrl: queue.QueueUrl, Attributes: { VisibilityTimeout: '360' } });
    expect(await queue.attributes()).toMatchObject({ ...given, VisibilityTimeout: '360' });
    expect(queue.arn).toBe(`arn:aws:sqs:us-east-1:000000000000:${queue.name}`);
    expect((await sqs.getQueueUrl({ QueueName: queue.name })).QueueUrl).toBe(queue.QueueUrl);
  },
  'creating a queue again with the same attributes keeps its messages': async ({ createQueue }) => {
    const queue = await createQueue({ VisibilityTimeout: '60' });
    await queue.send('kept');
    const again = await createQueue({ VisibilityTimeout: '60' }, queue.name);
    expect(await again.receive(WAIT)).toMatchObject([{ Body: 'kept' }]);
  },
  'creating a queue again with other attributes is refused': refused('QueueNameExists', async ({ createQueue }) =>
    createQueue({ VisibilityTimeout: '61' }, (await createQueue({ VisibilityTimeout: '60' })).name),
  ),
  'a queue name that is too long is refused': refused(INVALID, ({ createQueue }) =>
    createQueue({}, 'q'.repeat(limits.SQS_NAME_LENGTH + 1)),
  ),
  'a queue name with a dot is refused': refused(INVALID, ({ createQueue }) => createQueue({}, 'order.created')),
  'retention beyond 14 days is refused': refused('InvalidAttributeValue', ({ createQueue }) =>
    createQueue({ MessageRetentionPeriod: String(limits.SQS_MAX_RETENTION_SECONDS + 1) }),
  ),
  'a missing queue has no URL': refused('QueueDoesNotExist', ({ sqs }) => sqs.getQueueUrl({ QueueName: uniqueName() })),
  'a deleted queue takes no messages': refused(
    'QueueDoesNotExist',
    onQueue(({ QueueUrl, send }, { sqs }) => sqs.deleteQueue({ QueueUrl }).then(() => send('x'))),
  ),
  'the name of a deleted queue cannot be used at once': refused(
    'QueueDeletedRecently',
    onQueue(({ QueueUrl, name }, { sqs, createQueue }) =>
      sqs.deleteQueue({ QueueUrl }).then(() => createQueue({}, name)),
    ),
  ),
  'queues are listed by prefix, a page at a time': async ({ sqs, createQueue }) => {
    const QueueNamePrefix = uniqueName();
    const made = await Promise.all([1, 2, 3].map((n) => createQueue({}, `${QueueNamePrefix}-${n}`)));
    const pages = [];
    for await (const page of paginateListQueues({ client: sqs, pageSize: 2 }, { QueueNamePrefix })) {
      pages.push(page.QueueUrls);
    }
    expect(pages.map((page) => page.length)).toEqual([2, 1]);
    expect(pages.flat().sort()).toEqual(made.map(({ QueueUrl }) => QueueUrl));
  },
  'a message arrives with its text, group and attributes': onQueue(async ({ send, receive }) => {
    const Body = '{"id":9007199254740993123,"note":"京东 🛒 <&>\\n"}\r\n';
    const MessageAttributes = { lane: { DataType: 'String', StringValue: 'retry' } };
    const { MessageId } = await send(Body, { MessageGroupId: 'merchant-1', MessageAttributes });
    const [message] = await receive(WAIT);
    expect(message).toMatchObject({ MessageId, Body, MessageAttributes });
    expect(message.Attributes).toMatchObject({ ApproximateReceiveCount: '1', MessageGroupId: 'merchant-1' });
    expect(Math.abs(Date.now() - Number(message.Attributes.SentTimestamp))).toBeLessThan(60_000);
  }),
  'a group on a standard queue does not hold back its later messages': onQueue(async ({ send, receive }) => {
    for (const Body of ['first', 'second']) {
      await send(Body, { MessageGroupId: 'merchant-1' });
      expect(await receive(WAIT)).toMatchObject([{ Body }]);
    }
  }),
  'a group id outside ASCII is refused': refused(
    INVALID,
    onQueue(({ send }) => send('x', { MessageGroupId: '商家' })),
  ),
  'a message of exactly 1 MiB is taken': onQueue(async ({ send, receive }) => {
    await send('x'.repeat(limits.SQS_MESSAGE_BYTES));
    expect((await receive(WAIT))[0].Body.length).toBe(limits.SQS_MESSAGE_BYTES);
  }),
  'a message over 1 MiB is refused': refused(
    INVALID,
    onQueue(({ send }) => send(`${'é'.repeat(limits.SQS_MESSAGE_BYTES / 2)}x`)),
  ),
  'a character that XML forbids is refused': refused(
    'InvalidMessageContents',
    onQueue(({ send }) => send('a\uffffb')),
  ),
  'a delay over 900 seconds is refused': refused(
    INVALID,
    onQueue(({ send }) => send('x', { DelaySeconds: limits.SQS_MAX_DELAY_SECONDS + 1 })),
  ),
  'an empty batch is refused': refused(
    'EmptyBatchRequest',
    onQueue(({ sendBatch }) => sendBatch([])),
  ),
  'a batch of eleven messages is refused': refused(
    'TooManyEntriesInBatchRequest',
    onQueue(({ sendBatch }) => sendBatch(bodies(limits.SQS_BATCH_ENTRIES + 1))),
  ),
  'a batch over 1 MiB in all is refused': refused(
    'BatchRequestTooLong',
    onQueue(({ sendBatch }) => sendBatch(bodies(2, 'x'.repeat(limits.SQS_BATCH_BYTES / 2 + 1)))),
  ),
  'a batch with a repeated id is refused': refused(
    'BatchEntryIdsNotDistinct',
    onQueue(({ sendBatch }) => sendBatch(bodies(2).map((entry) => ({ ...entry, Id: 'same' })))),
  ),
  'a bad entry of a batch fails alone': onQueue(async ({ sendBatch, receive }) => {
    const reply = await sendBatch([{ MessageBody: 'good' }, { MessageBody: 'bad\ufffe' }]);
    expect(reply.Successful.map(({ Id }) => Id)).toEqual(['e0']);
    expect(reply.Failed).toMatchObject([{ Id: 'e1', Code: 'InvalidMessageContents' }]);
    expect(await receive(WAIT)).toMatchObject([{ Body: 'good' }]);
  }),
  "a bad entry of a batch is the sender's fault": onQueue(async ({ sendBatch }) => {
    expect((await sendBatch([{ MessageBody: 'good' }, { MessageBody: 'bad\ufffe' }])).Failed[0].SenderFault).toBe(true);
  }),
  'visible, in-flight and delayed messages are counted apart': onQueue(async ({ sendBatch, receive, counts }) => {
    await sendBatch([...bodies(3), ...bodies(3).map((entry) => ({ ...entry, DelaySeconds: 900 }))]);
    await receive({ ...WAIT, MaxNumberOfMessages: 1 });
    expect(await counts()).toEqual({ visible: 2, inFlight: 1, delayed: 3 });
  }),
  'a long poll waits out a delay': onQueue(async ({ send, receive }) => {
    const before = Date.now();
    await send('late', { DelaySeconds: 1 });
    expect(await receive(WAIT)).toMatchObject([{ Body: 'late' }]);
    expect(Date.now() - before).toBeGreaterThanOrEqual(1000);
  }),
  'a message comes back when its visibility ends': onQueue(async ({ send, receive }) => {
    const { MessageId } = await send('x');
    await receive({ ...WAIT, VisibilityTimeout: 1 });
    expect(await receive(WAIT)).toMatchObject([{ MessageId, Attributes: { ApproximateReceiveCount: '2' } }]);
  }),
  'messages are deleted and released, singly and in batches': onQueue(async (queue, { sqs }) => {
    const { QueueUrl } = queue;
    await queue.sendBatch(bodies(5));
    const handles = [];
    while (handles.length < 5)
      for (const { ReceiptHandle } of await queue.receive(WAIT)) handles.push({ ReceiptHandle });
    await sqs.deleteMessage({ QueueUrl, ...handles[0] });
    await sqs.deleteMessageBatch({ QueueUrl, Entries: [{ Id: 'a', ...handles[1] }] });
    await sqs.changeMessageVisibility({ QueueUrl, ...handles[2], VisibilityTimeout: 0 });
    await sqs.changeMessageVisibilityBatch({ QueueUrl, Entries: [{ Id: 'a', ...handles[3], VisibilityTimeout: 0 }] });
    expect(await queue.counts()).toEqual({ visible: 2, inFlight: 1, delayed: 0 });
  }),
  'a made-up receipt handle is refused': refused(
    'ReceiptHandleIsInvalid',
    onQueue(({ QueueUrl }, { sqs }) => sqs.deleteMessage({ QueueUrl, ReceiptHandle: 'made-up' })),
  ),
  'visibility beyond 12 hours is refused': refused(
    INVALID,
    onQueue(async ({ QueueUrl, send, receive }, { sqs }) => {
      await send('x');
      const [{ ReceiptHandle }] = await receive(WAIT);
      const VisibilityTimeout = limits.SQS_MAX_VISIBILITY_SECONDS + 1;
      await sqs.changeMessageVisibility({ QueueUrl, ReceiptHandle, VisibilityTimeout });
    }),
  ),
  'a message moves to the dead-letter queue after its last receive': onQueue(async (dead, { createQueue }) => {
    const policy = { deadLetterTargetArn: dead.arn, maxReceiveCount: 2 };
    const queue = await createQueue({ VisibilityTimeout: '0', RedrivePolicy: JSON.stringify(policy) });
    expect(JSON.parse((await queue.attributes()).RedrivePolicy)).toEqual(policy);
    const { MessageId } = await queue.send('poison');
    const one = { MaxNumberOfMessages: 1 };
    for (const length of [1, 1, 0]) expect(await queue.receive(one)).toHaveLength(length);
    const [message] = await dead.receive(WAIT);
    expect(message).toMatchObject({ MessageId, Body: 'poison' });
    expect(message.Attributes.DeadLetterQueueSourceArn).toBe(queue.arn);
  }),
  'a dead-letter queue that does not exist is refused': refused(
    [INVALID, 'InvalidAttributeValue'],
    ({ createQueue }) => {
      const deadLetterTargetArn = `arn:aws:sqs:us-east-1:000000000000:${uniqueName()}`;
      return createQueue({ RedrivePolicy: JSON.stringify({ deadLetterTargetArn, maxReceiveCount: 2 }) });
    },
  ),
};
