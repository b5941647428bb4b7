import { fork } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../contract/clients.ts';
import { numbered, scratchDir, start } from './harness.ts';

test('everything that was answered before kill -9 is there after a restart', async () => {
  const dataDir = scratchDir();
  const child = fork(new URL('killable-aws.ts', import.meta.url), [dataDir], { execArgv: ['--import', 'tsx'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const before = connect((await once(child, 'message'))[0]);
  const bus = await before.createBus();
  const { QueueUrl, arn, send, receive } = await bus.route();
  await before.lambda.createEventSourceMapping({ FunctionName: 'worker', EventSourceArn: arn });
  await before.sns.publish({ PhoneNumber: '+12025550123', Message: 'kept' });
  const item = { TableName: 'items', Item: { pk: { S: 'kept' } } };
  await before.dynamo.createTable({
    TableName: 'items',
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: [{ AttributeName: 'pk', AttributeType: 'S' }],
    KeySchema: [{ AttributeName: 'pk', KeyType: 'HASH' }],
  });
  await vi.waitFor(() => before.dynamo.putItem(item));
  await send('deleted');
  await before.sqs.deleteMessage({ QueueUrl, ReceiptHandle: (await receive())[0].ReceiptHandle });
  await send('in flight');
  await receive({ VisibilityTimeout: 3600 });
  await send('delayed', { DelaySeconds: 900 });
  await Promise.all(numbered(20).map((n) => bus.put(`{"n":${n}}`)));
  child.kill('SIGKILL');
  await once(child, 'exit');

  const { aws, sqs, events, dynamo, jump } = await start({ dataDir });
  await events.putEvents({ Entries: [bus.entry('{"n":20}')] });
  await sqs.sendMessage({ QueueUrl, MessageBody: 'by the old URL' });
  const records = [];
  aws.addFunction('worker', { timeoutMs: 1000, handler: async ({ Records }) => void records.push(...Records) });
  await aws.idle();
  expect(records.shift()).toMatchObject({ body: 'in flight', attributes: { ApproximateReceiveCount: '2' } });
  expect(records.pop().body).toBe('by the old URL');
  expect(
    records
      .splice(0)
      .map(({ body }) => String(JSON.parse(body).detail.n))
      .sort(),
  ).toEqual(numbered(21).sort());
  jump(900_000);
  await aws.idle();
  expect(records).toMatchObject([{ body: 'delayed' }]);
  expect(aws.sms()).toMatchObject([{ text: 'kept' }]);
  expect((await dynamo.getItem({ TableName: 'items', Key: item.Item })).Item).toEqual(item.Item);
});

test('a closed data folder can be opened again by the same process', async () => {
  const dataDir = scratchDir();
  const first = await start({ dataDir });
  const { name } = await first.createQueue();
  await first.aws.close();
  const { sqs, dynamo } = await start({ dataDir });
  expect((await sqs.listQueues({})).QueueUrls).toEqual([expect.stringContaining(name)]);
  expect((await dynamo.listTables({})).TableNames).toEqual([]);
});
