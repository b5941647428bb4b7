export type Values = Record<string, unknown>;

export interface Snapshot {
  /** Undefined when the row does not exist. */
  readonly current: Values | undefined;
  /** The watched column as exact text. Undefined when it, or the row, is missing. */
  readonly position: string | undefined;
  /** Creates the row or sets these columns, unless the watched column has changed since the read. */
  write(values: Values): Promise<boolean>;
}

/** One row of the user's own table: what `postgresRow` and `dynamoRow` return. */
export interface Row {
  read(watchedColumn: string): Promise<Snapshot>;
}

/** The columns to set. The key is left out, so that a merge may return the whole row. */
export function changedColumns(values: Values, key: Values): [string, unknown][] {
  return Object.entries(values).filter(([column, value]) => value !== undefined && !Object.hasOwn(key, column));
}

export function requireKey(table: string, key: Values): void {
  const fields = Object.values(key);
  if (fields.length === 0 || fields.some((field) => field == null)) {
    throw new TypeError(`A row of ${table} needs a value for each key column (given: ${Object.keys(key).join(', ')})`);
  }
}
