import { NeedRetry } from '../core/errors.ts';

/** A pool, a connection or a transaction. */
export interface Sql {
  query<Row = Record<string, unknown>>(text: string, values?: unknown[]): Promise<{ rows: Row[] }>;
}

export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

interface PoolConnection extends Queryable {
  release(destroy?: boolean): void;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
}

interface Pool extends Queryable {
  connect(): Promise<PoolConnection>;
}

interface Embedded extends Queryable {
  transaction<T>(work: (tx: Queryable) => Promise<T>): Promise<T>;
}

/** A `Pool` of `pg`, or a PGlite. */
export type Database = Pool | Embedded;

/** serialization_failure and deadlock_detected: the same transaction can succeed when run again. */
const CONFLICT_CODES: readonly unknown[] = ['40001', '40P01'];

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Takes `table` or `schema.table`. */
export function quoteTable(name: string): string {
  return name.split('.').map(quoteName).join('.');
}

async function pooledTransaction<T>(pool: Pool, work: (tx: Queryable) => Promise<T>): Promise<T> {
  const connection = await pool.connect();
  let broken = false;
  // Without a listener, a connection that drops between two queries ends the process.
  const markBroken = () => {
    broken = true;
  };
  connection.on('error', markBroken);
  try {
    await connection.query('BEGIN');
    const result = await work(connection);
    await connection.query('COMMIT');
    return result;
  } catch (error) {
    await connection.query('ROLLBACK').catch(markBroken);
    throw error;
  } finally {
    connection.release(broken);
    connection.off('error', markBroken);
  }
}

/** Resolves only after the commit. */
export async function transaction<T>(database: Database, work: (tx: Sql) => Promise<T>): Promise<T> {
  async function guarded(connection: Queryable): Promise<T> {
    let open = true;
    // A late query would run in whichever transaction has the connection by then.
    const tx: Queryable = {
      query: (text, values) =>
        open ? connection.query(text, values) : Promise.reject(new Error('The transaction has already ended')),
    };
    const result = await work(tx as Sql).finally(() => {
      open = false;
    });
    // After an error that the work swallowed, COMMIT rolls back without complaint. This query complains.
    await connection.query('SELECT 1');
    return result;
  }

  try {
    return await ('transaction' in database ? database.transaction(guarded) : pooledTransaction(database, guarded));
  } catch (cause) {
    if (cause instanceof Error && 'code' in cause && CONFLICT_CODES.includes(cause.code)) {
      throw new NeedRetry('The transaction conflicted with another', { cause });
    }
    throw cause;
  }
}
