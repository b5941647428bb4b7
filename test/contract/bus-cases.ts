import { expect } from 'vitest';
import * as limits from '../../shared/aws/limits.ts';
import { outcomeOf, uniqueName } from './clients.ts';
import { refused } from './refusals.ts';

const INVALID = 'ValidationException';
const MISSING = 'ResourceNotFoundException';
const WAIT = { WaitTimeSeconds: 3 };
const onBus = (call) => async (aws) => call(await aws.createBus(), aws);
const refusedOnBus = (errorName, call) => refused(errorName, onBus(call));

const groupIdAfter = (MessageGroupId) =>
  onBus(async ({ route, put }) => {
    const queue = await route(undefined, { SqsParameters: { MessageGroupId } });
    await put('{"merchantId":"m-7"}');
    expect((await queue.receive(WAIT))[0]?.Attributes.MessageGroupId).toBe('m-7');
  });

export const busCases = {
  'a bus is described by name': onBus(async ({ EventBusName: Name }, { events }) => {
    const Arn = `arn:aws:events:us-east-1:000000000000:event-bus/${Name}`;
    expect(await events.describeEventBus({ Name })).toMatchObject({ Name, Arn });
  }),
  'a bus cannot be created twice': refusedOnBus('ResourceAlreadyExistsException', (bus, { createBus }) =>
    createBus(bus.EventBusName),
  ),
  'a missing bus cannot be described': refused(MISSING, ({ events }) =>
    events.describeEventBus({ Name: uniqueName() }),
  ),
  'an event reaches its target in an envelope': onBus(async ({ route, put }) => {
    const queue = await route();
    const detail = { data: '{"id":9007199254740993123,"price":10.50,"note":"京东 🛒"}' };
    const { Entries } = await put(JSON.stringify(detail));
    expect(JSON.parse((await queue.receive(WAIT))[0].Body)).toMatchObject({
      version: '0',
      id: Entries[0].EventId,
      source: 'shop',
      'detail-type': 'order',
      time: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
      detail,
    });
  }),
  'a 19-digit number in an event stays exact': onBus(async ({ route, put }) => {
    const queue = await route();
    await put('{"id":9007199254740993123}');
    expect((await queue.receive(WAIT))[0].Body).toContain('9007199254740993123');
  }),
  'an event may name its bus by ARN': onBus(async ({ EventBusName, route, put }, { events }) => {
    const queue = await route();
    await put('{"a":1}', { EventBusName: (await events.describeEventBus({ Name: EventBusName })).Arn });
    expect(await queue.receive(WAIT)).toHaveLength(1);
  }),
  'an event for a missing bus is accepted': onBus(async ({ put }) => {
    expect((await put('{"a":1}', { EventBusName: uniqueName() })).FailedEntryCount).toBe(0);
  }),
  'a malformed event fails alone': onBus(async ({ route, entry }, { events }) => {
    const queue = await route();
    const reply = await events.putEvents({ Entries: [entry('{"a":'), entry('{"a":1}')] });
    expect(reply.Entries.map(({ ErrorCode }) => ErrorCode)).toEqual(['MalformedDetail', undefined]);
    expect(reply.FailedEntryCount).toBe(1);
    expect(await queue.receive(WAIT)).toHaveLength(1);
  }),
  'eleven events in a call are refused': refusedOnBus(INVALID, ({ entry }, { events }) =>
    events.putEvents({ Entries: Array(limits.BUS_BATCH_ENTRIES + 1).fill(entry('{"a":1}')) }),
  ),
  'events just under 1 MiB in all are accepted': onBus(async ({ put }) => {
    expect((await put(`{"a":"${'x'.repeat(limits.BUS_BATCH_BYTES - 100)}"}`)).FailedEntryCount).toBe(0);
  }),
  'events over 1 MiB in all are refused': refusedOnBus(INVALID, ({ entry }, { events }) =>
    events.putEvents({ Entries: Array(2).fill(entry(`{"a":"${'x'.repeat(limits.BUS_BATCH_BYTES / 2)}"}`)) }),
  ),
  'changing a rule keeps its targets': onBus(async ({ EventBusName, route, putRule, put }, { events }) => {
    const { Rule, RuleArn, arn, receive } = await route({ source: ['other'] });
    await putRule(Rule, { source: ['shop'] });
    const rule = await events.describeRule({ EventBusName, Name: Rule });
    expect(rule).toMatchObject({ Arn: RuleArn, State: 'ENABLED', EventPattern: '{"source":["shop"]}' });
    expect((await events.listTargetsByRule({ EventBusName, Rule })).Targets).toMatchObject([{ Id: 'queue', Arn: arn }]);
    await put('{"a":1}');
    expect(await receive(WAIT)).toHaveLength(1);
  }),
  'rules are listed by prefix, a page at a time': onBus(async ({ EventBusName, putRule }, { events }) => {
    for (const name of ['a-1', 'a-2', 'a-3', 'b-1']) await putRule(name);
    const query = { EventBusName, NamePrefix: 'a-', Limit: 2 };
    const first = await events.listRules(query);
    const second = await events.listRules({ ...query, NextToken: first.NextToken });
    expect([first, second].map(({ Rules }) => Rules.map(({ Name }) => Name))).toEqual([['a-1', 'a-2'], ['a-3']]);
    expect(JSON.parse(first.Rules[0].EventPattern)).toEqual({ source: ['shop'] });
    expect(second.NextToken).toBeUndefined();
  }),
  'a rule with targets cannot be deleted': refusedOnBus(INVALID, async ({ EventBusName, route }, { events }) =>
    events.deleteRule({ EventBusName, Name: (await route()).Rule }),
  ),
  'a rule is gone once its targets and then it are removed': onBus(async ({ EventBusName, route }, { events }) => {
    const { Rule } = await route();
    await events.removeTargets({ EventBusName, Rule, Ids: ['queue'] });
    await events.deleteRule({ EventBusName, Name: Rule });
    await expect(events.describeRule({ EventBusName, Name: Rule })).rejects.toMatchObject({ name: MISSING });
  }),
  'deleting a missing rule succeeds': onBus(async ({ EventBusName }, { events }) => {
    expect(await outcomeOf(events.deleteRule({ EventBusName, Name: 'missing' }))).toBe('accepted');
  }),
  'a missing rule has no targets to list': refusedOnBus(MISSING, ({ EventBusName }, { events }) =>
    events.listTargetsByRule({ EventBusName, Rule: 'missing' }),
  ),
  'a rule name that is too long is refused': refusedOnBus(INVALID, ({ putRule }) =>
    putRule('r'.repeat(limits.BUS_RULE_NAME_LENGTH + 1)),
  ),
  'a sixth target is refused': refusedOnBus('LimitExceededException', async (bus, { events }) => {
    const { Rule, arn } = await bus.route();
    const Targets = Array.from({ length: limits.BUS_RULE_TARGETS }, (_, n) => ({ Id: `t${n}`, Arn: arn }));
    await events.putTargets({ EventBusName: bus.EventBusName, Rule, Targets });
  }),
  'a target sets a constant group id': groupIdAfter('m-7'),
  'a target takes the group id from a JSON path': groupIdAfter('$.detail.merchantId'),
  'an event for a missing queue goes to the dead-letter queue': onBus(async ({ route, put }, { sqs, createQueue }) => {
    const dead = await createQueue();
    const { QueueUrl, arn, RuleArn } = await route(undefined, { DeadLetterConfig: { Arn: dead.arn } });
    await sqs.deleteQueue({ QueueUrl });
    await put('{"a":1}');
    const messages = await dead.receive(WAIT);
    expect(messages).toHaveLength(1);
    expect(JSON.parse(messages[0].Body).detail).toEqual({ a: 1 });
    expect(messages[0].MessageAttributes).toMatchObject({
      RULE_ARN: { StringValue: RuleArn },
      TARGET_ARN: { StringValue: arn },
      ERROR_CODE: { StringValue: 'NO_RESOURCE' },
    });
  }),
};
