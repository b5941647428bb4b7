import { randomUUID } from 'node:crypto';
import {
  type Claim,
  type IdempotencyStore,
  KEY_FORMAT,
  type KeyWrite,
  refusal,
  storeFrom,
  type TransactionalStore,
} from '../core/idempotency-store.ts';
import { type Database, quoteName, quoteTable, type Sql, transaction } from './postgres-sql.ts';

export interface PostgresStoreOptions {
  /** @default 'bmq_keys' */
  readonly table?: string;
}

export interface PostgresStore extends IdempotencyStore, TransactionalStore<Sql> {
  /** Creates the table of keys if it is missing. Several processes may call it at once. */
  createTable(): Promise<void>;
}

/** Expired keys are deleted in passing, ten times as fast as keys are written. */
const WRITES_PER_PURGE = 100;
const KEYS_PER_PURGE = 1_000;

/** An open transaction has no lease whose end could be named, and is usually over well within this. */
const OPEN_TRANSACTION_WAIT_MS = 5_000;

/** Times come from the database's clock, so that the clocks of consumers need not agree. */
export function postgresStore(database: Database, { table = 'bmq_keys' }: PostgresStoreOptions = {}): PostgresStore {
  const keys = quoteTable(table);
  const pool = database as Sql;
  let writes = 0;

  async function purgeIfDue(): Promise<void> {
    if (writes++ % WRITES_PER_PURGE !== 0) return;
    await pool.query(
      `DELETE FROM ${keys} WHERE key = ANY (ARRAY(
         SELECT key FROM ${keys} WHERE expires_at <= now()
         ORDER BY expires_at LIMIT ${KEYS_PER_PURGE} FOR UPDATE SKIP LOCKED))`,
    );
  }

  async function write(sql: Sql, { key, owner, done, lifeMs }: KeyWrite): Promise<Claim> {
    const written = await sql.query(
      `INSERT INTO ${keys} AS held (key, format, owner, done, expires_at)
       VALUES ($1, ${KEY_FORMAT}, $2, $3, clock_timestamp() + $4::float8 * interval '1 millisecond')
       ON CONFLICT (key) DO UPDATE
       SET format = excluded.format, owner = excluded.owner, done = excluded.done, expires_at = excluded.expires_at
       WHERE held.expires_at <= clock_timestamp() OR (held.owner = excluded.owner AND NOT held.done)
       RETURNING 1`,
      [key, owner, done, lifeMs],
    );
    if (written.rows.length > 0) return { status: 'claimed' };
    const { rows } = await sql.query<{ done: boolean; remaining_ms: number }>(
      `SELECT done, extract(epoch FROM expires_at - clock_timestamp())::float8 * 1000 AS remaining_ms
       FROM ${keys} WHERE key = $1`,
      [key],
    );
    return refusal(rows[0]?.done ?? false, rows[0]?.remaining_ms ?? 0);
  }

  return {
    ...storeFrom(
      async (entry) => {
        await purgeIfDue();
        return write(pool, entry);
      },
      async (key, owner) => {
        await pool.query(`DELETE FROM ${keys} WHERE key = $1 AND owner = $2 AND NOT done`, [key, owner]);
      },
    ),

    async transactOnce(key, ttlMs, work) {
      await purgeIfDue();
      return transaction(database, async (tx) => {
        // The unique key alone would be correct, but each concurrent duplicate would hold a connection while it waited.
        const lock = await tx.query('SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS taken', [keys + key]);
        if (!lock.rows[0]?.taken) return refusal(false, OPEN_TRANSACTION_WAIT_MS);
        const claim = await write(tx, { key, owner: randomUUID(), done: true, lifeMs: ttlMs });
        if (claim.status === 'claimed') await work(tx);
        return claim;
      });
    },

    createTable: () =>
      transaction(database, async (tx) => {
        await tx.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [keys]);
        await tx.query(
          `CREATE TABLE IF NOT EXISTS ${keys} (
             key text COLLATE "C" PRIMARY KEY, format smallint NOT NULL, owner text NOT NULL,
             done boolean NOT NULL, expires_at timestamptz NOT NULL)`,
        );
        await tx.query(`CREATE INDEX IF NOT EXISTS ${quoteName(`${table}_expiry`)} ON ${keys} (expires_at)`);
      }),
  };
}
