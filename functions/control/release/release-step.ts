import pMap from 'p-map';
import type { Config } from '../../../shared/aws/config-reader.ts';
import { DeliveryActions } from '../../../shared/aws/deliveries/delivery-actions.ts';
import { PARKED_PARTITIONS } from '../../../shared/aws/deliveries/delivery-item.ts';
import { DeliveryLog, LOAD_AT_ONCE } from '../../../shared/aws/deliveries/delivery-log.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { type Item, Table } from '../../../shared/aws/table.ts';
import { KEY_END, SHARD_COUNT } from '../../../shared/aws/table-schema.ts';
import { chunks } from '../../../shared/chunks.ts';
import { endpointHealth, type Health } from '../../../shared/domain/health/health.ts';
import { lotOf, lotState } from './lots.ts';
import { type Blocked, type SurveyScope, surveyShard } from './survey.ts';

export interface Released {
  readonly count: number;
  /** When deliveries that are behind a circuit or a 429 next need looking at. */
  readonly lookAgainAt?: number | undefined;
}

/** A release is in no hurry, and many run at once when many merchants are down. */
const GENTLY = { concurrency: 2 };

/** Puts up to `allowance` of a merchant's parked deliveries back into the lanes, and a probe for each circuit that is due one. */
export async function releaseSome(
  runtime: Runtime,
  config: Config,
  merchantId: string,
  allowance: number,
): Promise<Released> {
  const table = new Table(runtime);
  const now = runtime.clock.now();
  const scope = { merchantId, config, now, perLot: Math.ceil((2 * allowance) / SHARD_COUNT) + 4 };
  const surveys = await pMap(PARKED_PARTITIONS, (partition) => surveyShard(table, partition, scope), GENTLY);
  const blocked = surveys.flatMap((survey) => survey.blocked);

  // Those that have failed least go first, or a few that fail on their content would open the circuit again at once.
  const found = surveys
    .flatMap(({ going }) => going)
    .sort((a, b) => failuresOf(a) - failuresOf(b) || lotOf(a).time - lotOf(b).time);
  const first = withinRateLimits(found, scope).slice(0, allowance);
  const probes = await chooseProbes(
    table,
    blocked.filter(({ probeAt }) => probeAt <= now),
    config.health(merchantId),
  );

  for (const keys of chunks([...probes, ...first], { count: LOAD_AT_ONCE })) {
    const parked = (await new DeliveryLog(runtime).load(keys)).filter(({ state }) => 'parked' in state);
    await new DeliveryActions(runtime).release(parked, config);
  }
  const times = [
    ...blocked.map(({ probeAt, giveUpAt }) => Math.min(probeAt, giveUpAt)),
    ...config
      .health(merchantId)
      .endpoints.flatMap(({ throttledUntil = 0 }) => (throttledUntil > now ? throttledUntil : [])),
  ];
  return { count: first.length, lookAgainAt: times.length > 0 ? Math.min(...times) : undefined };
}

/** A second's worth for each endpoint, and a little more, since steps are over a second apart. */
function withinRateLimits(entries: readonly Item[], { config, now }: SurveyScope): Item[] {
  const taken = new Map<string, number>();
  return entries.filter((entry) => {
    const lot = lotOf(entry);
    const state = lotState(lot, config, now);
    if (state.is !== 'free' || state.perSecond === undefined) return true;
    const count = taken.get(lot.endpointId) ?? 0;
    taken.set(lot.endpointId, count + 1);
    return count < state.perSecond * 1.2;
  });
}

/**
 * For each endpoint, the delivery least likely to fail on its own content: of another type than the last failure, then
 * with the fewest failures, then the newest.
 */
async function chooseProbes(table: Table, places: readonly Blocked[], health: Health): Promise<Item[]> {
  const newest = ({ partition, lot }: Blocked): ReturnType<Table['query']> =>
    table.query({ index: 'parked', partition, from: lot.prefix, to: lot.prefix + KEY_END, descending: true }, 1);
  const failedLast = (entry: Item): number =>
    Number(endpointHealth(health, lotOf(entry).endpointId)?.last.messageType === entry.messageType);
  const worstFirst = (await pMap(places, newest, GENTLY))
    .flatMap(({ items }) => items)
    .sort((a, b) => failedLast(b) - failedLast(a) || failuresOf(b) - failuresOf(a) || lotOf(a).time - lotOf(b).time);
  return [...new Map(worstFirst.map((entry) => [entry.endpointId, entry])).values()];
}

function failuresOf(entry: Item): number {
  return entry.failures as number;
}
