import { expect, test } from 'vitest';
import { outcomeOf } from '../contract/clients.ts';
import { fill, numbered, start } from './harness.ts';

const withFaults = async (settings) => {
  let draws = 0;
  const faults = { random: () => (++draws * 0.618) % 1, ...settings };
  return { faults, ...(await start({ faults })) };
};

test('targets and queues each deliver twice while their fault is on', async () => {
  const { faults, createBus } = await withFaults({ targetDuplicateRate: 1, queueDuplicateRate: 1 });
  const { route, put } = await createBus();
  const queue = await route();
  await put('{}');
  const copies = await queue.receive();
  expect(copies).toHaveLength(4);
  expect(new Set(copies.map(({ MessageId }) => MessageId)).size).toBe(2);
  Object.assign(faults, { targetDuplicateRate: 0, queueDuplicateRate: 0 });
  await put('{}');
  expect(await queue.receive()).toHaveLength(1);
});

test('reordering changes the order and nothing else', async () => {
  const { createQueue } = await withFaults({ reorderRate: 0.5 });
  const queue = await createQueue();
  await fill(queue, numbered(10));
  const bodies = (await queue.receive()).map(({ Body }) => Body);
  expect(bodies).not.toEqual(numbered(10));
  expect(bodies.sort()).toEqual(numbered(10));
});

test('events follow the old routes until a rule change has applied', async () => {
  const { events, createBus, jump } = await withFaults({ ruleDelayMs: 60_000 });
  const { EventBusName, route, put } = await createBus();
  const { Rule, receive } = await route();
  const arrivals = () => put('{}').then(async () => (await receive({ VisibilityTimeout: 3600 })).length);
  expect(await arrivals()).toBe(0);
  jump(60_000);
  expect(await arrivals()).toBe(1);
  await events.removeTargets({ EventBusName, Rule, Ids: ['queue'] });
  expect(await arrivals()).toBe(1);
  jump(60_000);
  expect(await arrivals()).toBe(0);
});

test('a mapping takes no change while it passes between states', async () => {
  const { aws, lambda, createQueue, consume, jump } = await withFaults({ mappingSettleMs: 60_000 });
  const queue = await createQueue();
  await queue.send('x');
  const { batches, UUID } = await consume(queue);
  const passesThrough = async (State) => {
    expect(await lambda.getEventSourceMapping({ UUID })).toMatchObject({ State });
    expect(await outcomeOf(lambda.deleteEventSourceMapping({ UUID }))).toBe('ResourceInUseException');
    jump(60_000);
  };
  await aws.idle();
  expect(batches).toEqual([]);
  await passesThrough('Creating');
  await aws.idle();
  expect(batches).toEqual([['x']]);
  await lambda.updateEventSourceMapping({ UUID, BatchSize: 1 });
  await passesThrough('Updating');
  await lambda.deleteEventSourceMapping({ UUID });
  await passesThrough('Deleting');
  expect((await lambda.listEventSourceMappings({})).EventSourceMappings).toEqual([]);
});

test('a failing phone gets no text, and the others do', async () => {
  const { aws, sns } = await withFaults({ failingPhones: ['+12025550100'] });
  await expect(sns.publish({ PhoneNumber: '+12025550100', Message: 'a' })).rejects.toThrow(/cannot be published to/);
  await sns.publish({ PhoneNumber: '+12025550101', Message: 'b' });
  expect(aws.sms()).toMatchObject([{ phone: '+12025550101', text: 'b' }]);
});

test('at the rule quota a rule can be changed but not added', async () => {
  const { putRule } = await (await withFaults({ maxRules: 1 })).createBus();
  await putRule('a');
  expect(await outcomeOf(putRule('b'))).toBe('LimitExceededException');
  expect(await outcomeOf(putRule('a', { source: ['other'] }))).toBe('accepted');
});
