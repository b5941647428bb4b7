import type { Config } from '../../../shared/aws/config-reader.ts';
import { DeliveryActions } from '../../../shared/aws/deliveries/delivery-actions.ts';
import { PARKED_PARTITIONS } from '../../../shared/aws/deliveries/delivery-item.ts';
import { DeliveryLog, LOAD_AT_ONCE } from '../../../shared/aws/deliveries/delivery-log.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { type Item, keyAfter, Table } from '../../../shared/aws/table.ts';
import { KEY_END, SHARD_COUNT, sortableTime } from '../../../shared/aws/table-schema.ts';
import { chunks } from '../../../shared/chunks.ts';
import { type Lot, lotAt, lotOf, lotState } from './lots.ts';

export interface Released {
  readonly count: number;
  /** When deliveries that are still behind a circuit next need looking at. */
  readonly lookAgainAt?: number | undefined;
}

/** Puts up to `allowance` of a merchant's parked deliveries back into the lanes, and a probe for each circuit that is due one. */
export async function releaseSome(
  runtime: Runtime,
  config: Config,
  merchantId: string,
  allowance: number,
): Promise<Released> {
  const table = new Table(runtime);
  const now = runtime.clock.now();
  const perShard = Math.ceil((2 * allowance) / SHARD_COUNT) + 4;
  const behindCircuits: { partition: string; lot: Lot; probeAt: number; giveUpAt: number }[] = [];

  /** Behind a circuit, those whose time is up go for their last attempt. If held, those still counting down go to be parked as held. */
  const mayGo = (entry: Item): boolean => {
    const lot = lotOf(entry);
    const { is } = lotState(lot, config);
    return is === 'free' || (is === 'held' ? entry.status === 'retrying' : lot.time <= now);
  };
  const afterPage = (stoppedAt: string): string => {
    const lot = lotAt(stoppedAt);
    const { is } = lotState(lot, config);
    if (is === 'held' && lot.time < now) return lot.prefix + sortableTime(now);
    return is === 'behind-circuit' && lot.time > now ? lot.prefix + KEY_END : keyAfter(stoppedAt);
  };
  const readShard = async (partition: string): Promise<Item[]> => {
    const going: Item[] = [];
    for (let from: string | undefined = `${merchantId}#`; from !== undefined && going.length < perShard; ) {
      const { items, stoppedAt } = await table.query(
        { index: 'parked', partition, from, to: `${merchantId}#${KEY_END}` },
        perShard,
      );
      going.push(...items.filter(mayGo));
      for (const lot of items.filter((entry) => !mayGo(entry)).map(lotOf)) {
        const state = lotState(lot, config);
        const known = behindCircuits.some((seen) => seen.partition === partition && seen.lot.prefix === lot.prefix);
        if (state.is === 'behind-circuit' && !known)
          behindCircuits.push({ partition, lot, probeAt: state.probeAt, giveUpAt: lot.time });
      }
      from = stoppedAt && afterPage(stoppedAt);
    }
    return going;
  };

  const found = (await Promise.all(PARKED_PARTITIONS.map(readShard))).flat();
  // Those that have failed least go first, or a few that fail on their content would open the circuit again at once.
  const first = found
    .sort((a, b) => failuresOf(a) - failuresOf(b) || lotOf(a).time - lotOf(b).time)
    .slice(0, allowance);
  const probes = await chooseProbes(
    table,
    behindCircuits.filter(({ probeAt }) => probeAt <= now),
  );

  for (const keys of chunks([...probes, ...first], { count: LOAD_AT_ONCE })) {
    const parked = (await new DeliveryLog(runtime).load(keys)).filter(({ state }) => 'parked' in state);
    await new DeliveryActions(runtime).release(parked, config);
  }
  const times = behindCircuits.map(({ probeAt, giveUpAt }) => Math.min(probeAt, giveUpAt));
  return { count: first.length, lookAgainAt: times.length > 0 ? Math.min(...times) : undefined };
}

/** For each endpoint, the delivery least likely to fail on its own content: the one with the fewest failures, then the newest. */
async function chooseProbes(table: Table, places: readonly { partition: string; lot: Lot }[]): Promise<Item[]> {
  const pages = places.map(({ partition, lot }) =>
    table.query({ index: 'parked', partition, from: lot.prefix, to: lot.prefix + KEY_END, descending: true }, 1),
  );
  const worstFirst = (await Promise.all(pages))
    .flatMap(({ items }) => items)
    .sort((a, b) => failuresOf(b) - failuresOf(a) || lotOf(a).time - lotOf(b).time);
  return [...new Map(worstFirst.map((entry) => [entry.endpointId, entry])).values()];
}

function failuresOf(entry: Item): number {
  return entry.failures as number;
}
