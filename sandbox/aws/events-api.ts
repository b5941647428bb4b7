import { z } from 'zod';
import {
  BUS_BATCH_BYTES,
  BUS_BATCH_ENTRIES,
  BUS_PATTERN_LENGTH,
  BUS_RULE_NAME_LENGTH,
  BUS_RULE_TARGETS,
} from '../../shared/aws/limits.ts';
import { arnOf } from './account.ts';
import { AwsError, orRefusal } from './aws-error.ts';
import { jsonService, operationsRefusingWith } from './operations.ts';
import { pageOf } from './paging.ts';
import { busName, entryBytes, entrySchema, putEvent } from './put-event.ts';
import type { Queues } from './queues.ts';
import { type Rule, Rules, targetSchema } from './rules.ts';
import type { Service } from './server.ts';
import type { World } from './world.ts';

const INVALID = 'ValidationException';
const MAX_LISTED = 100;
const NONE_FAILED = { FailedEntryCount: 0, FailedEntries: [] };

const operation = operationsRefusingWith(INVALID);
const ruleName = z
  .string()
  .max(BUS_RULE_NAME_LENGTH)
  .regex(/^[\w.-]+$/);
const Tags = z.array(z.unknown()).optional();
const Force = z.boolean().optional();
const paging = { Limit: z.int().min(1).max(MAX_LISTED).default(MAX_LISTED), NextToken: z.string().optional() };

const busArn = (name: string) => arnOf('events', `event-bus/${name}`);
const described = ({ targets: _, ...rule }: Rule) => rule;

export function eventsApi(queues: Queues, world: World): Service {
  const buses = world.store<true>('buses');
  const rules = new Rules(world);

  const hasBus = (name: string) => name === 'default' || buses.get(name);
  const existingBus = (name: string) => {
    if (!hasBus(name)) throw new AwsError('ResourceNotFoundException', `Event bus ${name} does not exist.`);
    return name;
  };
  const existingRule = (bus: string, name: string) => {
    const rule = rules.find(existingBus(bus), name);
    if (!rule) throw new AwsError('ResourceNotFoundException', `Rule ${name} does not exist on event bus ${bus}.`);
    return rule;
  };

  return jsonService({
    CreateEventBus: operation({ Name: z.string().regex(/^[\w.-]{1,256}$/), Tags }, ({ Name }) => {
      if (hasBus(Name)) throw new AwsError('ResourceAlreadyExistsException', `Event bus ${Name} already exists.`);
      buses.set(Name, true);
      return { EventBusArn: busArn(Name) };
    }),
    DescribeEventBus: operation({ Name: busName }, ({ Name }) => ({ Name: existingBus(Name), Arn: busArn(Name) })),
    PutEvents: operation({ Entries: z.array(entrySchema).min(1).max(BUS_BATCH_ENTRIES) }, ({ Entries }) => {
      const bytes = Entries.reduce((sum, entry) => sum + entryBytes(entry), 0);
      if (bytes >= BUS_BATCH_BYTES) {
        throw new AwsError(INVALID, `The entries have ${bytes} bytes, and must stay under ${BUS_BATCH_BYTES}.`);
      }
      const results = Entries.map((entry) => orRefusal(() => putEvent(entry, rules, queues, world)));
      return {
        FailedEntryCount: results.filter((result) => result instanceof AwsError).length,
        Entries: results.map((result) =>
          result instanceof AwsError ? { ErrorCode: result.name, ErrorMessage: result.message } : { EventId: result },
        ),
      };
    }),
    PutRule: operation(
      {
        Name: ruleName,
        EventBusName: busName,
        EventPattern: z.string().max(BUS_PATTERN_LENGTH),
        State: z.enum(['ENABLED', 'DISABLED']).default('ENABLED'),
        Description: z.string().max(512).optional(),
        RoleArn: z.string().optional(),
        Tags,
      },
      ({ Tags: _, ...rule }) => {
        const bus = existingBus(rule.EventBusName);
        const Arn = arnOf('events', bus === 'default' ? `rule/${rule.Name}` : `rule/${bus}/${rule.Name}`);
        rules.put({ ...rule, Arn, targets: rules.find(bus, rule.Name)?.targets ?? [] });
        return { RuleArn: Arn };
      },
    ),
    DescribeRule: operation({ Name: ruleName, EventBusName: busName }, ({ Name, EventBusName }) =>
      described(existingRule(EventBusName, Name)),
    ),
    DeleteRule: operation({ Name: ruleName, EventBusName: busName, Force }, ({ Name, EventBusName }) => {
      if (rules.find(existingBus(EventBusName), Name)?.targets.length) {
        throw new AwsError(INVALID, `Rule ${Name} cannot be deleted while it has targets.`);
      }
      rules.delete(EventBusName, Name);
    }),
    ListRules: operation({ EventBusName: busName, NamePrefix: ruleName.default(''), ...paging }, (input) => {
      const matching = rules
        .on(existingBus(input.EventBusName))
        .filter(({ Name }) => Name.startsWith(input.NamePrefix));
      const { page, next } = pageOf(matching, ({ Name }) => Name, input.Limit, input.NextToken);
      return { Rules: page.map(described), NextToken: next };
    }),
    PutTargets: operation({ Rule: ruleName, EventBusName: busName, Targets: z.array(targetSchema).min(1) }, (input) => {
      const rule = existingRule(input.EventBusName, input.Rule);
      const byId = new Map([...rule.targets, ...input.Targets].map((target) => [target.Id, target]));
      if (byId.size > BUS_RULE_TARGETS) {
        throw new AwsError('LimitExceededException', `A rule takes at most ${BUS_RULE_TARGETS} targets.`);
      }
      rules.put({ ...rule, targets: [...byId.values()] });
      return NONE_FAILED;
    }),
    RemoveTargets: operation(
      { Rule: ruleName, EventBusName: busName, Ids: z.array(z.string()).min(1), Force },
      (input) => {
        const rule = existingRule(input.EventBusName, input.Rule);
        rules.put({ ...rule, targets: rule.targets.filter(({ Id }) => !input.Ids.includes(Id)) });
        return NONE_FAILED;
      },
    ),
    ListTargetsByRule: operation({ Rule: ruleName, EventBusName: busName, ...paging }, (input) => {
      const { targets } = existingRule(input.EventBusName, input.Rule);
      const { page, next } = pageOf(targets, ({ Id }) => Id, input.Limit, input.NextToken);
      return { Targets: page, NextToken: next };
    }),
  });
}
