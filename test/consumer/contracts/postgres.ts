import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { exactlyOnce, mergeUpdate } from '../../../consumer/consumer.ts';
import { postgresRow, postgresStore } from '../../../consumer/postgres.ts';
import { consumerOf, message } from '../support/fixtures.ts';

export function postgresContract(database) {
  const transactional = (handler) => consumerOf(handler, { mode: exactlyOnce(postgresStore(database())) });

  describe('in SQL', () => {
    it('does not acknowledge a message whose commit fails', async () => {
      await database().query('CREATE TABLE seats (seat int UNIQUE DEFERRABLE INITIALLY DEFERRED)');
      await database().query('INSERT INTO seats VALUES (1)');
      const consumer = transactional((_message, tx) => tx.query('INSERT INTO seats VALUES (1)'));
      const copy = message();
      expect(await consumer.handle(copy)).toEqual({ status: 'failed' });
      await database().query('DELETE FROM seats');
      expect(await consumer.handle(copy)).toEqual({ status: 'processed' });
    });

    it('does not acknowledge when the handler swallowed an error that aborted the transaction', async () => {
      const consumer = transactional((_message, tx) => tx.query('SELECT 1 / 0').catch(() => {}));
      expect(await consumer.handle(message())).toEqual({ status: 'failed' });
    });

    it('runs a transaction again after a serialization failure', async () => {
      let runs = 0;
      const conflict = 'DO $$ BEGIN RAISE serialization_failure; END $$';
      const consumer = transactional((_message, tx) => runs++ === 0 && tx.query(conflict));
      expect([await consumer.handle(message()), runs]).toEqual([{ status: 'processed' }, 2]);
    });

    it('deletes expired keys as it goes, and no live ones', async () => {
      const store = postgresStore(database(), { table: 'Purged keys' });
      await store.createTable();
      await store.complete('old', 'a', 1);
      await sleep(10);
      for (let index = 0; index < 100; index++) await store.complete(`live-${index}`, 'a', 60_000);
      const { rows } = await database().query('SELECT key FROM "Purged keys"');
      expect(rows).toHaveLength(100);
      expect(rows).not.toContainEqual({ key: 'old' });
    });

    it('treats odd names and values as text, under a key of two columns', async () => {
      await database().query('CREATE TABLE odd (a int, b text, "x"" = 1; --" text, revision int, PRIMARY KEY (a, b))');
      const row = postgresRow(database(), 'odd', { a: 1, b: "'" });
      for (const value of ['$1', "'); DROP TABLE odd"]) await mergeUpdate(row, () => ({ 'x" = 1; --': value }));
      const { rows } = await database().query('SELECT * FROM odd');
      expect(rows).toEqual([{ a: 1, b: "'", 'x" = 1; --': "'); DROP TABLE odd", revision: 2 }]);
    });
  });
}
