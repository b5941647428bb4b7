import { NeedRetry } from '../core/errors.ts';
import type { Row, Values } from './row.ts';

export interface MergeOptions {
  /** A counter that every writer of the row raises. @default 'revision' */
  readonly column?: string;
}

/** Reads, merges and writes under an optimistic lock. Throws `NeedRetry` when another writer came between. */
export async function mergeUpdate<Current = Values>(
  row: Row,
  merge: (current: Current | undefined) => Values | Promise<Values>,
  { column = 'revision' }: MergeOptions = {},
): Promise<void> {
  const { current, position, write } = await row.read(column);
  const merged = await merge(current as Current | undefined);
  if (!(await write({ ...merged, [column]: BigInt(position ?? 0) + 1n }))) {
    throw new NeedRetry('Another writer changed the row first');
  }
}
