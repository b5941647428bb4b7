import { setTimeout as delay } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { outcomeOf } from '../contract/clients.ts';
import { start } from './harness.ts';

test('retention deletes a message without dead-lettering it', async () => {
  const { createQueue, jump } = await start();
  const dead = await createQueue();
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: dead.arn, maxReceiveCount: 1 });
  const queue = await createQueue({ MessageRetentionPeriod: '3600', RedrivePolicy });
  await queue.send('x');
  jump(3_500_000);
  expect((await queue.counts()).visible).toBe(1);
  jump(100_000);
  expect([await queue.receive(), await dead.receive()]).toEqual([[], []]);
});

test('the name of a deleted queue is free after a minute, with none of its messages', async () => {
  const { sqs, createQueue, jump } = await start();
  const { QueueUrl, name, send } = await createQueue();
  await send('x');
  await sqs.deleteQueue({ QueueUrl });
  jump(60_000);
  expect(await (await createQueue({}, name)).receive()).toEqual([]);
});

test('a long poll that was abandoned takes no message', async () => {
  const { sqs, createQueue } = await start();
  const { QueueUrl, send, receive } = await createQueue();
  const poll = sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 20 }, { abortSignal: AbortSignal.timeout(50) });
  expect(await outcomeOf(poll)).toBe('AbortError');
  await delay(20);
  await send('x');
  expect(await receive()).toHaveLength(1);
});

test('the detail of an event reaches the queue byte for byte', async () => {
  const { route, put } = await (await start()).createBus();
  const queue = await route();
  const detail = '{ "b": 10.50, "2": 1e3,\n"id": 9007199254740993123, "b": "\\u4eac 🛒" }';
  await put(detail);
  expect((await queue.receive())[0].Body).toContain(`"detail":${detail}}`);
});

test('an event without the field for its group id is dead-lettered, or else reported as dropped', async () => {
  const { errors, createBus, createQueue } = await start();
  const { route, put } = await createBus();
  const dead = await createQueue();
  const SqsParameters = { MessageGroupId: '$.detail.merchantId' };
  await route(undefined, { SqsParameters, DeadLetterConfig: { Arn: dead.arn } });
  const { Rule } = await route(undefined, { SqsParameters });
  await put('{}');
  expect(await dead.receive()).toMatchObject([
    { MessageAttributes: { ERROR_CODE: { StringValue: 'INVALID_PARAMETER' } } },
  ]);
  expect(errors.map(({ message }) => message)).toEqual([expect.stringContaining(`${Rule} dropped event`)]);
});

test('what the sandbox does not implement is refused by name', async () => {
  const { aws, sqs, createBus, createQueue } = await start();
  const { route, putRule } = await createBus();
  await expect(putRule('a', { detail: { n: [{ numeric: ['>', 1] }] } })).rejects.toThrow(/numeric at detail\.n/);
  await expect(route(undefined, { InputPath: '$.detail' })).rejects.toThrow(/InputPath/);
  await expect(createQueue({ FifoQueue: 'true' })).rejects.toThrow(/FifoQueue/);
  await expect(sqs.listQueueTags({ QueueUrl: 'q' })).rejects.toThrow(/does not serve ListQueueTags/);
  expect(await (await fetch(aws.endpoint)).text()).toMatch(/serves signed AWS calls/);
});

test('texts and topic messages can be read back', async () => {
  const onSms = vi.fn();
  const { aws, sns } = await start({ onSms });
  const { TopicArn } = await sns.createTopic({ Name: 'alerts' });
  await sns.publish({ PhoneNumber: '+8613800138000', Message: '接口 a+b & <c>' });
  await sns.publish({ TopicArn, Subject: 'Down', Message: 'details' });
  expect(aws.sms()).toEqual([{ phone: '+8613800138000', text: '接口 a+b & <c>', at: expect.stringMatching(/Z$/) }]);
  expect(onSms.mock.calls).toEqual([aws.sms()]);
  expect(aws.topicMessages(TopicArn)).toEqual([{ subject: 'Down', message: 'details' }]);
  expect(aws.topicMessages(`${TopicArn}-other`)).toEqual([]);
});

test('a taken port is refused with its error code', async () => {
  const port = Number(new URL((await start()).aws.endpoint).port);
  await expect(start({ port })).rejects.toMatchObject({ code: 'EADDRINUSE' });
});

test('with an external emulator, calls go there and the pollers read its queues', async () => {
  const external = await start();
  const { aws, sns, createQueue, consume } = await start({ external: external.aws });
  const queue = await createQueue();
  const { batches } = await consume(queue);
  await external.sqs.sendMessage({ QueueUrl: queue.QueueUrl, MessageBody: 'there' });
  await vi.waitFor(() => expect(batches).toEqual([['there']]), { timeout: 5000 });
  await aws.idle();
  expect(await queue.counts()).toEqual({ visible: 0, inFlight: 0, delayed: 0 });
  await sns.publish({ PhoneNumber: '+12025550123', Message: 'both' });
  expect([aws.sms(), external.aws.sms()]).toMatchObject([[{ text: 'both' }], [{ text: 'both' }]]);
});
