import { changedColumns, type Row, requireKey, type Values } from '../patterns/row.ts';
import { type Queryable, quoteName, quoteTable } from './postgres-sql.ts';

/** The row of `table` whose primary or unique key is `key`, reached through a pool or a handler's transaction. */
export function postgresRow(sql: Queryable, table: string, key: Values): Row {
  requireKey(table, key);
  const target = quoteTable(table);
  const keyNames = Object.keys(key).map(quoteName);
  const keyValues = Object.values(key);
  const isThisRow = keyNames.map((name, index) => `${name} = $${index + 1}`).join(' AND ');

  return {
    async read(watchedColumn) {
      // As text, because drivers round microseconds away and then no later comparison would match.
      const watched = `to_jsonb(${quoteName(watchedColumn)}) #>> '{}'`;
      const { rows } = await sql.query(
        `SELECT *, ${watched} AS bmq_position FROM ${target} WHERE ${isThisRow}`,
        keyValues,
      );
      const { bmq_position: position = null, ...columns } = (rows[0] ?? {}) as Values;
      const exists = rows.length > 0;

      async function write(values: Values): Promise<boolean> {
        const changes = changedColumns(values, key);
        const names = changes.map(([name]) => quoteName(name));
        const parameters = [...keyValues, ...changes.map(([, value]) => value)];
        const places = parameters.map((_, index) => `$${index + 1}`);
        const written = exists
          ? await sql.query(
              `UPDATE ${target} SET (${names}) = ROW(${places.slice(keyValues.length)})
               WHERE ${isThisRow} AND ${watched} IS NOT DISTINCT FROM $${places.length + 1} RETURNING 1`,
              [...parameters, position],
            )
          : await sql.query(
              `INSERT INTO ${target} (${[...keyNames, ...names]}) VALUES (${places})
               ON CONFLICT (${keyNames}) DO NOTHING RETURNING 1`,
              parameters,
            );
        return written.rows.length > 0;
      }

      return { current: exists ? columns : undefined, position: position === null ? undefined : `${position}`, write };
    },
  };
}
