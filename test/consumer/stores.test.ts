import { once } from 'node:events';
import { PGlite } from '@electric-sql/pglite';
import dynalite from 'dynalite';
import { beforeAll, describe } from 'vitest';
import { memoryStore } from '../../consumer/consumer.ts';
import { postgresContract } from './contracts/postgres.ts';
import { rowContract } from './contracts/rows.ts';
import { storeContract } from './contracts/store.ts';
import { transactionContract } from './contracts/transactions.ts';
import { dynamoBackend, postgresBackend } from './support/backends.ts';

describe('Memory', () => {
  const store = memoryStore();
  storeContract(() => ({ store }));
});

describe('PGlite', () => {
  const live = {};
  beforeAll(async () => {
    live.database = new PGlite();
    Object.assign(live, await postgresBackend(live.database));
    return () => live.database.close();
  });
  for (const contract of [storeContract, rowContract, transactionContract]) contract(() => live);
  postgresContract(() => live.database);
});

// It has no transactions; the services suite covers those.
describe('dynalite', () => {
  const live = {};
  beforeAll(async () => {
    const server = dynalite({ createTableMs: 0 }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    Object.assign(live, await dynamoBackend(`http://127.0.0.1:${server.address().port}`));
    return () => {
      live.client.destroy();
      return new Promise((resolve) => server.close(resolve));
    };
  });
  for (const contract of [storeContract, rowContract]) contract(() => live);
});
