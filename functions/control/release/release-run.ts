import { randomUUID } from 'node:crypto';
import type { ConfigReader } from '../../../shared/aws/config-reader.ts';
import { Documents } from '../../../shared/aws/documents.ts';
import { Queues } from '../../../shared/aws/queues.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { ttlAt } from '../../../shared/aws/table-schema.ts';
import { HOUR_MS, SECOND_MS } from '../../../shared/domain/time.ts';
import { releaseSome } from './release-step.ts';

/** A merchant has one run at a time, which is what makes the rate a rate. */
interface Run {
  /** Only the message that bears this may take the next step. */
  readonly token: string;
  readonly steppedAt: number;
  readonly allowance: number;
  readonly quietSteps: number;
}

/** An endpoint that has just come back is met gently: the allowance starts here and doubles each second. */
const FIRST_ALLOWANCE = 25;
/** A worker that had not yet heard of the change may still park something, and the index shows it later again. */
const QUIET_WAITS_MS = [2 * SECOND_MS, 4 * SECOND_MS, 12 * SECOND_MS];

const PROBE_UNDER_WAY_MS = 2 * SECOND_MS;

/** One step of a merchant's release. A message without a token brings the next step forward, or starts a run. */
export async function runRelease(
  runtime: Runtime,
  reader: ConfigReader,
  merchantId: string,
  token: string | undefined,
): Promise<void> {
  const { clock } = runtime;
  const documents = new Documents(runtime);
  const queues = new Queues(runtime);
  const key = { pk: `release#${merchantId}`, sk: '-' };
  const update = (edit: (run: Run | undefined) => Run | undefined): ReturnType<typeof documents.update<Run>> =>
    documents.update<Run>(key, edit, () => ({ ttl: ttlAt(clock.now() + HOUR_MS) }));

  const now = clock.now();
  const next = randomUUID();
  const tooSoon = (run: Run | undefined): boolean => token === undefined && now - (run?.steppedAt ?? 0) < SECOND_MS;
  const { before, after: run } = await update((current) => {
    if (token !== undefined && current?.token !== token) return current;
    const quietSteps = token === undefined ? 0 : (current?.quietSteps ?? 0);
    const steppedAt = current && tooSoon(current) ? current.steppedAt : now;
    return { token: next, steppedAt, allowance: current?.allowance ?? FIRST_ALLOWANCE, quietSteps };
  });
  if (run?.token !== next) return;
  const followUp = (delayMs: number): Promise<void> =>
    queues.control({ kind: 'release', merchantId, run: next }, delayMs);
  if (tooSoon(before)) return followUp(SECOND_MS);

  // If this step dies, its message has lost its token and the tick's sweep starts a new run.
  const config = await reader.read({ merchantIds: [merchantId], asOf: now, withHealth: true });
  const allowance = Math.min(run.allowance, config.catalog.settings.releasePerSecond);
  const { count, lookAgainAt } = await releaseSome(runtime, config, merchantId, allowance);

  const busy = count > 0 || lookAgainAt !== undefined;
  const quietSteps = busy ? 0 : run.quietSteps + 1;
  const nextAllowance = Math.max(FIRST_ALLOWANCE, 2 * count);
  await update((current) => (current?.token === next ? { ...current, allowance: nextAllowance, quietSteps } : current));
  const untilProbeMs = lookAgainAt !== undefined && lookAgainAt > now ? lookAgainAt - now : PROBE_UNDER_WAY_MS;
  const delayMs = count > 0 ? SECOND_MS : busy ? untilProbeMs : QUIET_WAITS_MS[run.quietSteps];
  if (delayMs !== undefined) await followUp(delayMs);
}
