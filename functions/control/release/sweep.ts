import { ConfigReader } from '../../../shared/aws/config-reader.ts';
import { PARKED_PARTITIONS } from '../../../shared/aws/deliveries/delivery-item.ts';
import { Queues } from '../../../shared/aws/queues.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { Table } from '../../../shared/aws/table.ts';
import { KEY_END } from '../../../shared/aws/table-schema.ts';
import { chunks } from '../../../shared/chunks.ts';
import { type Lot, lotAt, lotOf, lotState } from './lots.ts';

const PAGE = 200;
const LOTS_PER_READ = 500;

/** Asks for a release of every merchant that has parked deliveries which are not being held, or not marked so. */
export async function sweepParked(runtime: Runtime): Promise<void> {
  const table = new Table(runtime);
  const lots = new Map<string, Lot>();
  const unmarked = new Set<string>();
  const findLots = async (partition: string): Promise<void> => {
    for (let from: string | undefined = ' '; from !== undefined; ) {
      const { items, stoppedAt } = await table.query({ index: 'parked', partition, from }, PAGE);
      for (const entry of items) {
        const lot = lotOf(entry);
        lots.set(lot.prefix, lot);
        if (entry.status !== 'held') unmarked.add(lot.prefix);
      }
      // Jumping over the rest of a lot keeps the cost in step with the number of lots, not of deliveries.
      from = stoppedAt && lotAt(stoppedAt).prefix + KEY_END;
    }
  };
  await Promise.all(PARKED_PARTITIONS.map(findLots));

  const reader = new ConfigReader(runtime);
  const asOf = runtime.clock.now();
  const waiting = new Set<string>();
  for (const group of chunks([...lots.values()], { count: LOTS_PER_READ })) {
    const config = await reader.read({
      merchantIds: group.map(({ merchantId }) => merchantId),
      asOf,
      withHealth: true,
    });
    for (const lot of group)
      if (unmarked.has(lot.prefix) || lotState(lot, config, asOf).is !== 'held') waiting.add(lot.merchantId);
  }
  for (const group of chunks([...waiting], { count: LOTS_PER_READ })) {
    await new Queues(runtime).control(group.map((merchantId) => ({ kind: 'release', merchantId })));
  }
}
