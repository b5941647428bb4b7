import { randomUUID } from 'node:crypto';
import {
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  type Put,
  PutItemCommand,
  type TransactionCanceledException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { NeedRetry } from '../core/errors.ts';
import {
  type Claim,
  type IdempotencyStore,
  KEY_FORMAT,
  type KeyWrite,
  refusal,
  storeFrom,
  type TransactionalStore,
} from '../core/idempotency-store.ts';
import { requireIntegers, withDeadline } from '../core/limits.ts';

export interface DynamoStoreOptions {
  /** A table with only a string partition key, and time to live on `expiresAt`. */
  readonly table: string;
  /** @default 'id' */
  readonly partitionKey?: string;
  /** How long duplicates are kept away from an `exactlyOnce` handler that has not committed. @default 30_000 */
  readonly leaseMs?: number;
  /** @default Date.now */
  readonly now?: () => number;
}

/** Collects writes, which commit together after the handler has returned. Reads do not see them. */
export interface DynamoTransaction {
  readonly client: DynamoDBClient;
  write(item: TransactWriteItem): void;
}

/** DynamoDB takes 100, and the key is one. */
const MAX_WRITES = 99;

/** The SDK has no timeout of its own. */
const CALL_TIMEOUT_MS = 10_000;

const CONFLICT_CODES: readonly unknown[] = ['ConditionalCheckFailed', 'TransactionConflict'];

/** Errors are told by name, since the user's client may come from another copy of the SDK. */
const nameOf = (error: unknown) => (error instanceof Error ? error.name : undefined);

/** False when the write's condition did not hold, or a transaction was writing the item. */
export async function conditionally(call: Promise<unknown>): Promise<boolean> {
  try {
    await bounded(call);
    return true;
  } catch (error) {
    if (CONFLICT_CODES.some((code) => nameOf(error) === `${code}Exception`)) return false;
    throw error;
  }
}

export function bounded<T>(call: Promise<T>): Promise<T> {
  return withDeadline(call, CALL_TIMEOUT_MS, 'DynamoDB');
}

async function collectWrites(client: DynamoDBClient, work: (tx: DynamoTransaction) => Promise<void>) {
  const items: TransactWriteItem[] = [];
  let open = true;
  function write(item: TransactWriteItem): void {
    if (!open) throw new Error('The transaction has already ended');
    if (items.length === MAX_WRITES) throw new RangeError(`A transaction takes at most ${MAX_WRITES} writes`);
    items.push(item);
  }
  await work({ client, write }).finally(() => {
    open = false;
  });
  return items;
}

function lostToAnotherWriter(error: unknown): boolean {
  if (nameOf(error) !== 'TransactionCanceledException') return false;
  const { CancellationReasons = [] } = error as TransactionCanceledException;
  return CancellationReasons.some(({ Code }) => CONFLICT_CODES.includes(Code));
}

export function dynamoStore(
  client: DynamoDBClient,
  { table: TableName, partitionKey = 'id', leaseMs = 30_000, now = Date.now }: DynamoStoreOptions,
): IdempotencyStore & TransactionalStore<DynamoTransaction> {
  requireIntegers({ leaseMs }, 1);
  const keyOf = (key: string) => marshall({ [partitionKey]: key });
  const isMine = 'heldBy = :owner AND done = :false';

  function put({ key, owner, done, lifeMs }: KeyWrite): Put {
    const expiresAtMs = now() + lifeMs;
    const expiresAt = Math.ceil(expiresAtMs / 1_000);
    return {
      TableName,
      Item: { ...keyOf(key), ...marshall({ format: KEY_FORMAT, heldBy: owner, done, expiresAtMs, expiresAt }) },
      // Time to live deletes days late, so the condition compares the expiry itself.
      ConditionExpression: `attribute_not_exists(expiresAtMs) OR expiresAtMs <= :now OR (${isMine})`,
      ExpressionAttributeValues: marshall({ ':now': now(), ':owner': owner, ':false': false }),
    };
  }

  async function write(entry: KeyWrite): Promise<Claim> {
    if (await conditionally(client.send(new PutItemCommand(put(entry))))) return { status: 'claimed' };
    const read = new GetItemCommand({ TableName, Key: keyOf(entry.key), ConsistentRead: true });
    const { Item } = await bounded(client.send(read));
    const done = Item?.done?.BOOL === true;
    // The SDK repeats a write whose reply was lost, and the repeat then meets the first.
    if (entry.done && done && Item?.heldBy?.S === entry.owner) return { status: 'claimed' };
    return refusal(done, Number(Item?.expiresAtMs?.N ?? 0) - now());
  }

  async function release(key: string, owner: string): Promise<void> {
    const remove = new DeleteItemCommand({
      TableName,
      Key: keyOf(key),
      ConditionExpression: isMine,
      ExpressionAttributeValues: marshall({ ':owner': owner, ':false': false }),
    });
    await conditionally(client.send(remove));
  }

  return {
    ...storeFrom(write, release),

    async transactOnce(key, ttlMs, work) {
      const owner = randomUUID();
      const claim = await write({ key, owner, done: false, lifeMs: leaseMs });
      if (claim.status !== 'claimed') return claim;
      try {
        const items = await collectWrites(client, work);
        // The key's condition also stops a handler that outlived its lease and was overtaken.
        const TransactItems = [{ Put: put({ key, owner, done: true, lifeMs: ttlMs }) }, ...items];
        await bounded(client.send(new TransactWriteItemsCommand({ TransactItems })));
        return claim;
      } catch (cause) {
        // If this fails too, the lease runs out instead.
        await release(key, owner).catch(() => {});
        throw lostToAnotherWriter(cause) ? new NeedRetry('A condition of the transaction failed', { cause }) : cause;
      }
    },
  };
}
