import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { BUS_DETAIL_TYPE_LENGTH } from '../../shared/aws/limits.ts';
import { ACCOUNT_ID, REGION } from './account.ts';
import { AwsError, orRefusal } from './aws-error.ts';
import { type Fields, fieldsOf, parseObject } from './event-pattern.ts';
import { strikes } from './faults.ts';
import type { Queues } from './queues.ts';
import type { Rule, Rules, Target } from './rules.ts';
import type { World } from './world.ts';

const TIME_BYTES = 14;

/** A bus's name or ARN, as its name. */
export const busName = z
  .string()
  .min(1)
  .default('default')
  .transform((nameOrArn) => nameOrArn.replace(/^arn:.*?:event-bus\//, ''));

export const entrySchema = z.strictObject({
  EventBusName: busName,
  Source: z.string().default(''),
  DetailType: z.string().default(''),
  Detail: z.string().default(''),
  Resources: z.array(z.string()).default([]),
  Time: z.number().optional(),
  TraceHeader: z.string().optional(),
});

type Entry = z.infer<typeof entrySchema>;

export function entryBytes({ Source, DetailType, Detail, Resources, Time }: Entry): number {
  const texts = [Source, DetailType, Detail, ...Resources];
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), Time === undefined ? 0 : TIME_BYTES);
}

/** Hands an event to the targets of every rule that it matches, and returns its id. */
export function putEvent(entry: Entry, rules: Rules, queues: Queues, world: World): string {
  const { Source, DetailType, Detail } = entry;
  if (!Source || !DetailType || !Detail || DetailType.length > BUS_DETAIL_TYPE_LENGTH) {
    const needs = `Source, Detail and a DetailType of at most ${BUS_DETAIL_TYPE_LENGTH} characters`;
    throw new AwsError('InvalidArgument', `An entry needs ${needs}.`);
  }
  if (Source.startsWith('aws.')) throw new AwsError('NotAuthorizedForSourceException', 'Only AWS may use this source.');
  const detail = parseObject(Detail);
  if (!detail) throw new AwsError('MalformedDetail', 'Detail is not a JSON object.');

  const envelope = {
    version: '0',
    id: randomUUID(),
    'detail-type': DetailType,
    source: Source,
    account: ACCOUNT_ID,
    time: new Date(entry.Time === undefined ? world.clock.now() : entry.Time * 1000).toISOString().replace(/\.\d+/, ''),
    region: REGION,
    resources: entry.Resources,
  };
  // Spliced in as text, so that no number or key order changes on the way.
  const body = `${JSON.stringify(envelope).slice(0, -1)},"detail":${Detail}}`;
  const fields = fieldsOf({ ...envelope, detail });

  const send = (arn: string, message: object) =>
    orRefusal(() => {
      const queue = queues.find(arn);
      if (!queue) throw new AwsError('QueueDoesNotExist', `The queue ${arn} does not exist.`);
      return queue.send({ MessageBody: body, ...message });
    });

  const deliver = (rule: Rule, target: Target) => {
    const failure = send(target.Arn, { MessageGroupId: groupIdOf(target, fields) });
    if (!(failure instanceof AwsError)) return;
    const MessageAttributes = deadLetterAttributes(rule, target, failure);
    const kept = target.DeadLetterConfig && send(target.DeadLetterConfig.Arn, { MessageAttributes });
    if (!kept || kept instanceof AwsError) {
      world.onError(new Error(`The rule ${rule.Name} dropped event ${envelope.id}: ${failure.message}`));
    }
  };

  for (const rule of rules.matching(entry.EventBusName, fields)) {
    for (const target of rule.targets) {
      deliver(rule, target);
      if (strikes(world.faults, 'targetDuplicateRate')) deliver(rule, target);
    }
  }
  return envelope.id;
}

/** AWS does not document a path that finds nothing. This assumes the worst: an empty id, which the queue refuses. */
function groupIdOf({ SqsParameters }: Target, fields: Fields): string | undefined {
  const groupId = SqsParameters?.MessageGroupId;
  if (!groupId?.startsWith('$.')) return groupId;
  const [leaf = 'null'] = fields.get(groupId.slice(2)) ?? [];
  return leaf === 'null' ? '' : leaf.replace(/^"/, '');
}

function deadLetterAttributes(rule: Rule, target: Target, failure: AwsError) {
  const text = (StringValue: string) => ({ DataType: 'String', StringValue });
  return {
    RULE_ARN: text(rule.Arn),
    TARGET_ARN: text(target.Arn),
    ERROR_CODE: text(failure.name === 'QueueDoesNotExist' ? 'NO_RESOURCE' : 'INVALID_PARAMETER'),
    ERROR_MESSAGE: text(failure.message),
  };
}
