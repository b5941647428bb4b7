import { CreateTableCommand, DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { dynamoRow, dynamoStore } from '../../../consumer/dynamodb.ts';
import { postgresRow, postgresStore } from '../../../consumer/postgres.ts';

// A backend is what the contracts run on: a store, and rows of a table of orders, inside a transaction or not.

export async function postgresBackend(database) {
  const store = postgresStore(database);
  await Promise.all([store.createTable(), store.createTable()]);
  await database.query(
    `CREATE TABLE orders (
       id text PRIMARY KEY, version bigint, revision int, event_time timestamptz, epoch bigint, status text, total int)`,
  );
  return { store, row: (id, tx = database) => postgresRow(tx, 'public.orders', { id }) };
}

export async function dynamoBackend(endpoint) {
  const client = new DynamoDBClient({ endpoint });
  for (const TableName of ['keys', 'orders']) {
    await client.send(
      new CreateTableCommand({
        TableName,
        BillingMode: 'PAY_PER_REQUEST',
        KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
        AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
      }),
    );
    await waitUntilTableExists({ client, minDelay: 0.05, maxWaitTime: 10 }, { TableName });
  }
  const store = dynamoStore(client, { table: 'keys' });
  return { client, store, row: (id, tx = client) => dynamoRow(tx, 'orders', { id }) };
}

export const contentsOf = async (row) => (await row.read('version')).current;
