import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { expect, vi } from 'vitest';
import { DYNAMO_BATCH_GET_KEYS, DYNAMO_BATCH_WRITE_ITEMS, DYNAMO_ITEM_BYTES } from '../../shared/aws/limits.ts';
import { outcomeOf, uniqueName } from './clients.ts';
import { refused } from './refusals.ts';

const CONFLICT = 'ConditionalCheckFailedException';
const keyOf = (sk) => marshall({ pk: 'p', sk });
const range = (count) => Array.from({ length: count }, (_, n) => String(n));
const keySchema = (hash, sort) => [
  { AttributeName: hash, KeyType: 'HASH' },
  { AttributeName: sort, KeyType: 'RANGE' },
];

const onTable =
  (call) =>
  async ({ dynamo }) => {
    const TableName = uniqueName();
    await dynamo.createTable({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk', 'list', 'at'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: keySchema('pk', 'sk'),
      GlobalSecondaryIndexes: [
        { IndexName: 'lists', KeySchema: keySchema('list', 'at'), Projection: { ProjectionType: 'KEYS_ONLY' } },
      ],
    });
    await vi.waitFor(async () => expect((await dynamo.describeTable({ TableName })).Table.TableStatus).toBe('ACTIVE'), {
      timeout: 15_000,
    });
    const items = (sks) => sks.map((sk) => ({ PutRequest: { Item: keyOf(sk) } }));
    return call({
      put: (sk, fields = {}, more = {}) =>
        dynamo.putItem({ TableName, Item: { ...keyOf(sk), ...marshall(fields) }, ...more }),
      get: async (sk) => unmarshall((await dynamo.getItem({ TableName, Key: keyOf(sk), ConsistentRead: true })).Item),
      update: (sk, more) => dynamo.updateItem({ TableName, Key: keyOf(sk), ...more }),
      remove: (sk, more) => dynamo.deleteItem({ TableName, Key: keyOf(sk), ...more }),
      query: (more) => dynamo.query({ TableName, ...more }),
      writeAll: (sks) => dynamo.batchWriteItem({ RequestItems: { [TableName]: items(sks) } }),
      getAll: async (sks) => {
        const RequestItems = { [TableName]: { Keys: sks.map(keyOf), ConsistentRead: true } };
        return (await dynamo.batchGetItem({ RequestItems })).Responses[TableName];
      },
    });
  };
const invalid = (call) => refused('ValidationException', onTable(call));
const values = (record) => ({ ExpressionAttributeValues: marshall(record) });
const listed = (more = {}) => ({
  IndexName: 'lists',
  KeyConditionExpression: '#list = :list',
  ExpressionAttributeNames: { '#list': 'list' },
  ...values({ ':list': 'dead' }),
  ...more,
});

export const dynamoCases = {
  'of several conditional puts at once, one wins': onTable(async ({ put, get }) => {
    const claim = (worker) => outcomeOf(put('a', { worker }, { ConditionExpression: 'attribute_not_exists(pk)' }));
    const outcomes = await Promise.all(range(6).map(claim));
    expect(outcomes.toSorted()).toEqual([...Array(5).fill(CONFLICT), 'accepted']);
    expect((await get('a')).worker).toBe(String(outcomes.indexOf('accepted')));
  }),
  'a conditional update takes over only an ended lease': onTable(async ({ put, update }) => {
    await put('a', { lease: 100, worker: 'old' });
    const takeOver = (now) =>
      update('a', {
        UpdateExpression: 'SET lease = :until REMOVE worker',
        ConditionExpression: 'attribute_not_exists(pk) OR lease < :now',
        ...values({ ':now': now, ':until': now + 100 }),
        ReturnValues: 'ALL_NEW',
      });
    expect(await outcomeOf(takeOver(100))).toBe(CONFLICT);
    expect(unmarshall((await takeOver(101)).Attributes)).toEqual({ pk: 'p', sk: 'a', lease: 201 });
  }),
  'a conditional delete spares a changed item': onTable(async ({ put, remove, getAll }) => {
    await put('a', { revision: 2 });
    const removeAt = (revision) => remove('a', { ConditionExpression: 'revision = :r', ...values({ ':r': revision }) });
    expect(await outcomeOf(removeAt(1))).toBe(CONFLICT);
    await removeAt(2);
    expect(await getAll(['a'])).toEqual([]);
  }),
  'a failed condition can return the item': onTable(async ({ put }) => {
    await put('a');
    const more = { ConditionExpression: 'attribute_not_exists(pk)', ReturnValuesOnConditionCheckFailure: 'ALL_OLD' };
    expect((await put('a', {}, more).catch((error) => error)).Item).toEqual(keyOf('a'));
  }),
  'ADD starts a counter and loses no concurrent increment': onTable(async ({ update, get }) => {
    await Promise.all(range(8).map(() => update('a', { UpdateExpression: 'ADD slow :n', ...values({ ':n': 2 }) })));
    expect((await get('a')).slow).toBe(16);
  }),
  'a reserved word in an expression is refused': invalid(({ update }) =>
    update('a', { UpdateExpression: 'SET status = :s', ...values({ ':s': 'dead' }) }),
  ),
  'a value that no expression uses is refused': invalid(({ update }) =>
    update('a', { UpdateExpression: 'SET slow = :n', ...values({ ':n': 1, ':unused': 1 }) }),
  ),
  'an item over 400 KB is refused': invalid(({ put }) => put('a', { body: 'x'.repeat(DYNAMO_ITEM_BYTES) })),
  'an item is measured in UTF-8 bytes': invalid(({ put }) => put('a', { body: 'é'.repeat(DYNAMO_ITEM_BYTES / 2) })),
  'full batches are written and read, leaving out missing keys': onTable(async ({ writeAll, getAll }) => {
    const written = range(DYNAMO_BATCH_WRITE_ITEMS);
    expect((await writeAll(written)).UnprocessedItems).toEqual({});
    expect((await getAll(range(DYNAMO_BATCH_GET_KEYS))).map(({ sk }) => sk.S).sort()).toEqual(written.sort());
  }),
  'a batch of 26 writes is refused': invalid(({ writeAll }) => writeAll(range(DYNAMO_BATCH_WRITE_ITEMS + 1))),
  'a batch of 101 reads is refused': invalid(({ getAll }) => getAll(range(DYNAMO_BATCH_GET_KEYS + 1))),
  'a batch that writes one key twice is refused': invalid(({ writeAll }) => writeAll(['a', 'a'])),
  'a batch that reads one key twice is refused': invalid(({ getAll }) => getAll(['a', 'a'])),
  'a query finds a prefix of the sort key': onTable(async ({ writeAll, query }) => {
    await writeAll(['type#b', 'merchant#a', 'type#a']);
    const KeyConditionExpression = 'pk = :pk AND begins_with(sk, :prefix)';
    const { Items } = await query({ KeyConditionExpression, ...values({ ':pk': 'p', ':prefix': 'type#' }) });
    expect(Items.map(({ sk }) => sk.S)).toEqual(['type#a', 'type#b']);
  }),
  'an index is read newest first, a page at a time, with only its projection': onTable(async ({ put, query }) => {
    for (const at of range(3)) await put(`d${at}`, { list: 'dead', at, body: 'x' });
    const newest = { ScanIndexForward: false, Limit: 2 };
    const first = await query(listed(newest));
    const second = await query(listed({ ...newest, ExclusiveStartKey: first.LastEvaluatedKey }));
    expect([...first.Items, ...second.Items].map((item) => unmarshall(item))).toEqual(
      ['2', '1', '0'].map((at) => ({ pk: 'p', sk: `d${at}`, list: 'dead', at })),
    );
    expect(second.LastEvaluatedKey).toBeUndefined();
  }),
  'an item leaves an index with its key attribute': onTable(async ({ put, update, query }) => {
    await put('a', { list: 'dead', at: '1' });
    expect((await query(listed())).Count).toBe(1);
    await update('a', { UpdateExpression: 'REMOVE #at', ExpressionAttributeNames: { '#at': 'at' } });
    expect((await query(listed())).Count).toBe(0);
  }),
  'a consistent read of an index is refused': invalid(({ query }) => query(listed({ ConsistentRead: true }))),
};
