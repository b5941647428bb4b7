export { postgresRow } from './stores/postgres-row.ts';
export { type Database, type Sql, transaction } from './stores/postgres-sql.ts';
export { type PostgresStore, type PostgresStoreOptions, postgresStore } from './stores/postgres-store.ts';
