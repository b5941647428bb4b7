import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'pg';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { exactlyOnce, idempotent } from '../../consumer/consumer.ts';
import { postgresContract } from '../consumer/contracts/postgres.ts';
import { rowContract } from '../consumer/contracts/rows.ts';
import { storeContract } from '../consumer/contracts/store.ts';
import { concurrentTransactionContract, transactionContract } from '../consumer/contracts/transactions.ts';
import { postgresBackend } from '../consumer/support/backends.ts';
import { consumerOf, message } from '../consumer/support/fixtures.ts';
import { startPostgres } from './support/servers.ts';

describe('PostgreSQL', () => {
  const live = {};
  beforeAll(async () => {
    live.server = await startPostgres();
    live.pool = new Pool({ connectionString: live.server.url }).on('error', () => {});
    Object.assign(live, await postgresBackend(live.pool));
    return () => live.pool.end().finally(live.server.stop);
  });

  for (const contract of [storeContract, rowContract, transactionContract, concurrentTransactionContract]) {
    contract(() => live);
  }
  postgresContract(() => live.pool);

  describe('when it fails', () => {
    it('does not acknowledge a message whose connection was cut, and handles its next copy', async () => {
      const handler = vi.fn().mockImplementationOnce(async (_message, tx) => {
        const { rows } = await tx.query('SELECT pg_backend_pid() AS pid');
        await live.pool.query('SELECT pg_terminate_backend($1, 5000)', [rows[0].pid]);
        await sleep(20);
      });
      const consumer = consumerOf(handler, { mode: exactlyOnce(live.store) });
      const copy = message();
      expect(await consumer.handle(copy)).toEqual({ status: 'failed' });
      expect(await consumer.handle(copy)).toEqual({ status: 'processed' });
    });

    it('runs no handler while the server is down', async () => {
      await live.server.stop();
      const handler = vi.fn();
      for (const mode of [idempotent(live.store), exactlyOnce(live.store)]) {
        expect(await consumerOf(handler, { mode }).handle(message())).toEqual({ status: 'failed' });
      }
      expect(handler).not.toHaveBeenCalled();
    });
  });
});
