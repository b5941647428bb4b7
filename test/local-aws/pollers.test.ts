import { setTimeout as delay } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { SQS_MESSAGE_BYTES } from '../../shared/aws/limits.ts';
import { fill, gate, numbered, start } from './harness.ts';

const sizes = (batches) => batches.map((batch) => batch.length);

test('a backlog is drained in full batches, never above the concurrency cap, which can be raised', async () => {
  const { aws, lambda, createQueue, consume } = await start();
  const queue = await createQueue();
  await fill(queue, numbered(42));
  const { open, opened } = gate();
  const settings = { BatchSize: 5, ScalingConfig: { MaximumConcurrency: 2 } };
  const { batches, UUID } = await consume(queue, { ...settings, handler: () => opened });
  await delay(50);
  expect(sizes(batches)).toEqual([5, 5]);
  await lambda.updateEventSourceMapping({ UUID, ScalingConfig: { MaximumConcurrency: 3 } });
  await delay(50);
  expect(sizes(batches)).toEqual([5, 5, 5]);
  open();
  await aws.idle();
  expect(batches.flat()).toEqual(numbered(42));
  expect(await queue.counts()).toEqual({ visible: 0, inFlight: 0, delayed: 0 });
});

test('a batch stops short of 6 MB', async () => {
  const { aws, createQueue, consume } = await start();
  const queue = await createQueue();
  for (const _ of numbered(7)) await queue.send('x'.repeat(SQS_MESSAGE_BYTES));
  const { batches } = await consume(queue);
  await aws.idle();
  expect(sizes(batches)).toEqual([5, 2]);
});

test('a window holds a batch until it is full or the window ends', async () => {
  const { aws, createQueue, consume, jump } = await start();
  const queue = await createQueue();
  const { batches } = await consume(queue, { BatchSize: 20, MaximumBatchingWindowInSeconds: 60 });
  await fill(queue, numbered(23));
  await delay(50);
  expect(sizes(batches)).toEqual([20]);
  jump(60_000);
  await aws.idle();
  expect(sizes(batches)).toEqual([20, 3]);
});

test('a delayed message is announced by nextDueAt and delivered after the clock jumps', async () => {
  const { aws, clock, createQueue, consume, jump } = await start();
  const queue = await createQueue();
  const { batches } = await consume(queue);
  await (await createQueue()).send('in a queue that nothing polls', { DelaySeconds: 5 });
  await queue.send('late', { DelaySeconds: 900 });
  await aws.idle();
  expect(batches).toEqual([]);
  expect(aws.nextDueAt() - clock.now()).toBeGreaterThan(800_000);
  jump(aws.nextDueAt() - clock.now());
  await aws.idle();
  expect(batches).toEqual([['late']]);
  expect(aws.nextDueAt()).toBeUndefined();
});

test.each([
  ['throws', () => Promise.reject(new Error('crash')), /crash/],
  ['overruns its timeout', () => gate().opened, /Timed out after 50 ms/],
  ['reports an unknown id', async () => ({ batchItemFailures: [{ itemIdentifier: 'other' }] }), /not in the batch/],
])('a handler that %s gets its batch again after each visibility timeout, until redrive', async (_, handler, cause) => {
  const { aws, errors, createQueue, consume, jump } = await start();
  const dead = await createQueue();
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: dead.arn, maxReceiveCount: 2 });
  const queue = await createQueue({ VisibilityTimeout: '600', RedrivePolicy });
  await fill(queue, ['a', 'b']);
  const { batches } = await consume(queue, { handler, timeoutMs: 50 });
  for (const invocations of [1, 2, 2]) {
    await aws.idle();
    expect(sizes(batches)).toEqual(Array(invocations).fill(2));
    jump(600_000);
  }
  expect((await dead.counts()).visible).toBe(2);
  expect(errors[0].cause.message).toMatch(cause);
});

test('a handler gets Lambda records and a deadline that counts down', async () => {
  const { aws, createQueue, consume } = await start();
  const queue = await createQueue();
  const remainingMs = [];
  const handler = vi.fn(async (_, context) => {
    remainingMs.push(context.getRemainingTimeInMillis());
    await delay(20);
    remainingMs.push(context.getRemainingTimeInMillis());
  });
  await consume(queue, { handler, timeoutMs: 20_000 });
  const { MessageId } = await queue.send('x', { MessageAttributes: { a: { DataType: 'String', StringValue: 'b' } } });
  await aws.idle();
  expect(handler.mock.calls[0][0].Records).toMatchObject([
    {
      messageId: MessageId,
      eventSourceARN: queue.arn,
      attributes: { ApproximateReceiveCount: '1' },
      messageAttributes: { a: { dataType: 'String', stringValue: 'b' } },
    },
  ]);
  expect(remainingMs[0]).toBeLessThanOrEqual(20_000);
  expect(remainingMs[1]).toBeLessThan(remainingMs[0]);
  expect(remainingMs[1]).toBeGreaterThan(0);
});

test('idle waits for work that handlers pass on to other queues', async () => {
  const { aws, createQueue, consume } = await start();
  const [first, second] = [await createQueue(), await createQueue()];
  const { batches } = await consume(second);
  await consume(first, { handler: () => second.send('onward') });
  await first.send('x');
  await aws.idle();
  expect(batches).toEqual([['onward']]);
});

test('disabled and deleted mappings take nothing', async () => {
  const { aws, lambda, createQueue, consume } = await start();
  const queue = await createQueue();
  const { batches, UUID } = await consume(queue, { Enabled: false });
  await queue.send('first');
  await delay(30);
  expect(batches).toEqual([]);
  await lambda.updateEventSourceMapping({ UUID, Enabled: true });
  await aws.idle();
  await lambda.deleteEventSourceMapping({ UUID });
  await queue.send('second');
  await delay(30);
  expect(batches).toEqual([['first']]);
});

test('closing lets a running invocation finish its calls', async () => {
  const { aws, createQueue, consume } = await start();
  const [queue, onward] = [await createQueue(), await createQueue()];
  const running = gate();
  let reply: object;
  const handler = async () => {
    running.open();
    await delay(30);
    reply = await onward.send('last word');
  };
  await consume(queue, { handler });
  await queue.send('x');
  await running.opened;
  await aws.close();
  expect(reply).toHaveProperty('MessageId');
});
