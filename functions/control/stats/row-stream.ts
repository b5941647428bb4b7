import { samplePartition } from '../../../shared/aws/sample-rows.ts';
import { rowSamples, rowTime } from '../../../shared/aws/stats/stats-reader.ts';
import type { Item, Table } from '../../../shared/aws/table.ts';
import { SHARDS, sortableTime } from '../../../shared/aws/table-schema.ts';
import { Counts } from '../../../shared/domain/stats/counts.ts';
import { FINEST_MS, floorTo } from '../../../shared/domain/stats/tiers.ts';

export interface Slice {
  readonly from: number;
  readonly counts: Counts;
  readonly rows: number;
}

/**
 * The rows made from `from` until before `to`, added up by finest block, oldest first. It holds one page of each shard
 * at a time, and time without rows costs nothing.
 */
export async function* slices(table: Table, from: number, to: number): AsyncGenerator<Slice> {
  const shards = await Promise.all(
    SHARDS.map(async (shard) => {
      const rest = rowsOf(
        table.pages({ partition: samplePartition(shard), from: sortableTime(from), to: sortableTime(to) }),
      );
      return { rest, row: (await rest.next()).value };
    }),
  );
  for (;;) {
    const times = shards.flatMap(({ row }) => (row ? rowTime(row) : []));
    if (times.length === 0) return;
    const slice = { from: floorTo(Math.min(...times), FINEST_MS), counts: new Counts(), rows: 0 };
    await Promise.all(
      shards.map(async (shard) => {
        while (shard.row && rowTime(shard.row) < slice.from + FINEST_MS) {
          slice.counts.addSamples(rowSamples(shard.row));
          slice.rows++;
          shard.row = (await shard.rest.next()).value;
        }
      }),
    );
    yield slice;
  }
}

async function* rowsOf(pages: AsyncIterable<Item[]>): AsyncGenerator<Item, undefined> {
  for await (const page of pages) yield* page;
}
