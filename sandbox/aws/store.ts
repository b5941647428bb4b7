import type { Journal } from './journal.ts';

/** A map whose values are replaced whole, never changed in place. */
export interface Table<T> {
  get(key: string): T | undefined;
  set(key: string, value: T): void;
  delete(key: string): void;
  entries(): [string, T][];
  values(): T[];
}

export type Store = <T>(name: string) => Table<T>;

/** Named tables in memory, restored from the journal and written to it if there is one. */
export function openStore(journal?: Journal): Store {
  const tables = new Map<string, Map<string, unknown>>();
  const rowsOf = (name: string) => {
    const rows = tables.get(name) ?? new Map<string, unknown>();
    tables.set(name, rows);
    return rows;
  };
  for (const [name, key, value] of journal?.contents() ?? []) rowsOf(name).set(key, value);

  return <T>(name: string): Table<T> => {
    const rows = rowsOf(name) as Map<string, T>;
    return {
      get: (key) => rows.get(key),
      set(key, value) {
        rows.set(key, value);
        journal?.append([name, key, value]);
      },
      delete(key) {
        if (rows.delete(key)) journal?.append([name, key]);
      },
      entries: () => [...rows],
      values: () => [...rows.values()],
    };
  };
}
