import { setTimeout as delay } from 'node:timers/promises';
import { waitFor } from '../support/api.ts';
import { percentile } from '../support/report.ts';
import { type Answer, Platform, type Trace } from './platform.ts';

const TROUBLED = 5;
const KEY_ACCOUNT = 49;
const WARM_UP_MS = 10_000;
export const QUIET_MS = 10_000;
export const TROUBLE_MS = 30_000;
/** The healthy merchants are judged from this long after the trouble began. */
export const ONSET_MS = 10_000;

const AT_ONCE: Answer = { status: 200, afterMs: 0 };
const SLOWLY: Answer = { status: 200, afterMs: 2000 };

/** How some merchants fared, in milliseconds from publishing to the first call. */
export interface Latencies {
  readonly quietP99: number;
  readonly onsetWorst: number;
  readonly troubleP99: number;
  /** The p99 of each second's events, from the start of the quiet phase. */
  bySecond(): number[];
}

interface Counted {
  readonly healthy: Latencies;
  readonly lost: number;
  readonly duplicated: number;
}

interface LoggedDelivery {
  readonly nextAttemptAt?: string;
  readonly attempts: readonly { readonly lane: string }[];
}

const isHealthy = ({ merchant }: Trace): boolean => merchant >= TROUBLED && merchant !== KEY_ACCOUNT;
const latencyOf = ({ at, arrivals }: Trace): number => (arrivals[0] ?? Infinity) - at;

function latencies(traces: readonly Trace[], troubleAt: number): Latencies {
  const between = (from: number, to: number): number[] =>
    traces.filter(({ at }) => at >= troubleAt + from && at < troubleAt + to).map(latencyOf);
  const seconds = Array.from({ length: (QUIET_MS + TROUBLE_MS) / 1000 }, (_, second) => second * 1000 - QUIET_MS);
  return {
    quietP99: percentile(between(-QUIET_MS, 0), 0.99),
    onsetWorst: percentile(between(0, ONSET_MS), 1),
    troubleP99: percentile(between(ONSET_MS, TROUBLE_MS), 0.99),
    bySecond: () => seconds.map((from) => percentile(between(from, from + 1000), 0.99)),
  };
}

/** Answers once the quiet phase is over, with the time. */
async function quietPhase(platform: Platform): Promise<number> {
  platform.startTraffic();
  await delay(WARM_UP_MS + QUIET_MS);
  return Date.now();
}

async function counted(platform: Platform, troubleAt: number): Promise<Counted> {
  return { ...(await platform.finish()), healthy: latencies(platform.traces.filter(isHealthy), troubleAt) };
}

/** How long until just so many merchants are degraded, asked four times a second. */
async function untilDegraded(platform: Platform, count: number): Promise<number> {
  const from = Date.now();
  while (
    Date.now() - from < 60_000 &&
    (await platform.api.call<{ items: unknown[] }>('GET', '/degraded')).items.length !== count
  )
    await delay(250);
  return Date.now() - from;
}

export async function slowMerchants(): Promise<Counted & { degradedAfterMs: number; recoveredAfterMs: number }> {
  const platform = await Platform.start({});
  const troubleAt = await quietPhase(platform);
  platform.answer = ({ merchant }) => (merchant < TROUBLED ? SLOWLY : AT_ONCE);
  const [degradedAfterMs] = await Promise.all([untilDegraded(platform, TROUBLED), delay(TROUBLE_MS)]);
  platform.answer = () => AT_ONCE;
  const recoveredAfterMs = await untilDegraded(platform, 0);
  return { ...(await counted(platform, troubleAt)), degradedAfterMs, recoveredAfterMs };
}

export async function withoutDegradation(): Promise<Counted & { keyAccount: Latencies }> {
  const platform = await Platform.start({ degradation: { enabled: false } }, KEY_ACCOUNT);
  const troubleAt = await quietPhase(platform);
  platform.answer = ({ merchant }) => (merchant < TROUBLED ? SLOWLY : AT_ONCE);
  await delay(TROUBLE_MS);
  // The five stay slow until what was published in the trouble has got through, or its wait would be cut short.
  const published = [...platform.traces];
  await waitFor('the jam', () => published.every(({ arrivals }) => arrivals.length > 0));
  const result = await counted(platform, troubleAt);
  return {
    ...result,
    keyAccount: latencies(
      platform.traces.filter(({ merchant }) => merchant === KEY_ACCOUNT),
      troubleAt,
    ),
  };
}

export async function hangingMerchants(): Promise<Counted & { retryLateMs: number }> {
  const platform = await Platform.start({});
  const troubleAt = await quietPhase(platform);
  // A sixth merchant fails once every four seconds, so that some retry falls due at the worst moment.
  const failed: Trace[] = [];
  const dueTimes: Promise<number>[] = [];
  const dueTimeOf = async (trace: Trace): Promise<number> => {
    await delay(2000);
    const path = `/merchants/m${TROUBLED}/deliveries?eventId=${platform.traces.indexOf(trace)}`;
    return Date.parse(
      (await platform.api.call<{ items: LoggedDelivery[] }>('GET', path)).items[0]?.nextAttemptAt ?? '',
    );
  };
  platform.answer = (trace) => {
    if (trace.merchant < TROUBLED) return 'hang';
    if (trace.merchant > TROUBLED || trace.arrivals.length > 1 || trace.at < troubleAt + failed.length * 4000)
      return AT_ONCE;
    failed.push(trace);
    dueTimes.push(dueTimeOf(trace));
    return { status: 500, afterMs: 0 };
  };
  await delay(TROUBLE_MS);
  platform.answer = () => AT_ONCE;
  const due = await Promise.all(dueTimes);
  const result = await counted(platform, troubleAt);
  return {
    ...result,
    retryLateMs: Math.max(...failed.map(({ arrivals }, index) => (arrivals[1] ?? Infinity) - (due[index] as number))),
  };
}

export async function burst(): Promise<Counted & { worstP99: number; lastedSeconds: number }> {
  const platform = await Platform.start({});
  const troubleAt = await quietPhase(platform);
  await Promise.all([platform.burst(0, 5000), delay(TROUBLE_MS)]);
  const result = await counted(platform, troubleAt);
  const { bySecond, quietP99 } = result.healthy;
  const lastedSeconds =
    bySecond()
      .slice(QUIET_MS / 1000)
      .findLastIndex((p99) => p99 > allowedP99(quietP99)) + 1;
  const affected = platform.traces.filter(
    (trace) => isHealthy(trace) && trace.at >= troubleAt && trace.at <= troubleAt + Math.max(lastedSeconds, 1) * 1000,
  );
  return { ...result, lastedSeconds, worstP99: percentile(affected.map(latencyOf), 0.99) };
}

export function allowedP99(quietP99: number): number {
  return Math.max(2 * quietP99, quietP99 + 100);
}
