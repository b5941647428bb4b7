import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { SQSRecord } from 'aws-lambda';
import type { Clients } from '../../sandbox/clients.ts';
import { INDEXES } from '../../shared/aws/table-schema.ts';

type RawItem = Record<string, AttributeValue>;

/** The fields of the DynamoDB and SQS requests and replies that decide a price. */
interface Traffic {
  readonly Key?: RawItem;
  readonly Item?: RawItem;
  readonly Items?: RawItem[];
  readonly Attributes?: RawItem;
  readonly ExpressionAttributeValues?: RawItem;
  readonly IndexName?: string;
  readonly RequestItems?: Record<string, { Keys: RawItem[] } | { PutRequest?: { Item: RawItem } }[]>;
  readonly Responses?: Record<string, RawItem[]>;
}

export interface Usage {
  calls: number;
  invocations: number;
  writeUnits: number;
  readUnits: number;
  /** Of the rows of counters that were written. */
  counterBytes: number;
  /** As SQS bills them, one for each 64 KB. Those for messages with a group are a fair queue's. The bus's are left out. */
  queueRequests: number;
  fairQueueRequests: number;
}

export function noUsage(): Usage {
  return {
    calls: 0,
    invocations: 0,
    writeUnits: 0,
    readUnits: 0,
    counterBytes: 0,
    queueRequests: 0,
    fairQueueRequests: 0,
  };
}

const QUEUE_REQUEST_BYTES = 64 * 1024;

function requestsFor(bodies: readonly string[]): number {
  return Math.max(1, Math.ceil(sum(bodies.map((body) => Buffer.byteLength(body))) / QUEUE_REQUEST_BYTES));
}

/** Lambda's poller receives the batch, and deletes it. */
export function countInvocation(usage: Usage, records: readonly SQSRecord[]): void {
  const isFair = records.some(({ attributes }) => attributes.MessageGroupId !== undefined);
  usage.invocations++;
  usage[isFair ? 'fairQueueRequests' : 'queueRequests'] += requestsFor(records.map(({ body }) => body)) + 1;
}

/** Adds each call of these clients to `usage()`, in the units that AWS bills. */
export function meter({ dynamo, sqs }: Clients, usage: () => Usage): void {
  dynamo.middlewareStack.add(
    (next, { commandName = '' }) =>
      async (args) => {
        let output: Traffic = {};
        try {
          const result = await next(args);
          output = result.output as Traffic;
          return result;
        } finally {
          usage().calls++;
          count(usage(), commandName, args.input as Traffic, output);
        }
      },
    { step: 'initialize' },
  );
  sqs.middlewareStack.add(
    (next) => (args) => {
      usage().calls++;
      const { Entries = [] } = args.input as { Entries?: { MessageBody?: string }[] };
      usage().fairQueueRequests += requestsFor(Entries.map(({ MessageBody = '' }) => MessageBody));
      return next(args);
    },
    { step: 'initialize' },
  );
}

function count(usage: Usage, command: string, input: Traffic, output: Traffic): void {
  const [batch] = Object.values(input.RequestItems ?? {});
  // A deleted item is billed by its size too, which the request does not show. It counts as one unit.
  const written = Array.isArray(batch) ? batch.map(({ PutRequest }) => PutRequest?.Item ?? { pk: { S: '' } }) : [];
  usage.counterBytes += sum(written.filter((item) => 'samples' in item).map(bytesOf));
  if (command === 'GetItemCommand') usage.readUnits += readUnits([output.Item ?? {}]);
  else if (command === 'QueryCommand') usage.readUnits += readUnits(output.Items ?? []) / (input.IndexName ? 2 : 1);
  else if (Array.isArray(batch)) usage.writeUnits += sum(written.map(writeUnits));
  else if (batch) {
    const found = Object.values(output.Responses ?? {}).flat();
    usage.readUnits += sum(found.map((item) => readUnits([item]))) + batch.Keys.length - found.length;
  } else {
    // An update is billed on the whole item: what it found, with what it set.
    const set = Object.entries(input.ExpressionAttributeValues ?? {}).map(([name, value]) => [
      name.replace(':new_', ''),
      value,
    ]);
    usage.writeUnits += writeUnits(input.Item ?? { ...input.Key, ...output.Attributes, ...Object.fromEntries(set) });
  }
}

/** One unit per KB, and one more for each index that the item is in. */
function writeUnits(item: RawItem): number {
  return (
    Math.ceil(bytesOf(item) / 1024) + Object.values(INDEXES).filter(({ partitionKey }) => partitionKey in item).length
  );
}

function readUnits(items: readonly RawItem[]): number {
  return Math.max(1, Math.ceil(sum(items.map(bytesOf)) / 4096));
}

function bytesOf(item: RawItem): number {
  const valueBytes = ({ S, N, B }: AttributeValue): number =>
    B?.length ?? (N ? Math.ceil(N.length / 2) + 1 : Buffer.byteLength(S ?? ' '));
  return sum(Object.entries(item).map(([name, value]) => name.length + valueBytes(value)));
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
