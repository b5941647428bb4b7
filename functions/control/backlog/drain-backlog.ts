import { randomUUID } from 'node:crypto';
import type { ConfigReader } from '../../../shared/aws/config-reader.ts';
import { Documents } from '../../../shared/aws/documents.ts';
import { Queues } from '../../../shared/aws/queues.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { ttlAt } from '../../../shared/aws/table-schema.ts';
import { HOUR_MS, SECOND_MS } from '../../../shared/domain/time.ts';
import type { Round } from './form-batches.ts';
import { releaseSome } from './release.ts';

/** A merchant has one drain at a time, which is what makes the rate a rate. */
interface Drain {
  /** Only the message that bears this may take the next step. */
  readonly token: string;
  readonly steppedAt: number;
  readonly allowance: number;
  readonly quietSteps: number;
  readonly rounds?: readonly Round[];
}

/** An endpoint that has just come back is met gently: the allowance starts here and doubles each second. */
const FIRST_ALLOWANCE = 25;
/** A worker that had not yet heard of the change may still block something, and the index shows it later again. */
const QUIET_WAITS_MS = [2 * SECOND_MS, 4 * SECOND_MS, 12 * SECOND_MS];

/** One step of a merchant's drain. A message without a token starts a drain, or brings its next step forward. */
export async function drainBacklog(
  runtime: Runtime,
  reader: ConfigReader,
  merchantId: string,
  token: string | undefined,
): Promise<void> {
  const { clock } = runtime;
  const documents = new Documents(runtime);
  const key = { pk: `release#${merchantId}`, sk: '-' };
  const update = (edit: (drain: Drain | undefined) => Drain | undefined): ReturnType<typeof documents.update<Drain>> =>
    documents.update<Drain>(key, edit, () => ({ ttl: ttlAt(clock.now() + HOUR_MS) }));

  const now = clock.now();
  const next = randomUUID();
  const tooSoon = (drain: Drain): boolean => token === undefined && now - drain.steppedAt < SECOND_MS;
  const { before, after: drain } = await update((current) => {
    if (token !== undefined && current?.token !== token) return current;
    const quietSteps = token === undefined ? 0 : (current?.quietSteps ?? 0);
    const steppedAt = current && tooSoon(current) ? current.steppedAt : now;
    return { ...current, token: next, steppedAt, allowance: current?.allowance ?? FIRST_ALLOWANCE, quietSteps };
  });
  if (drain?.token !== next) return;
  const followUp = (delayMs: number): Promise<void> =>
    new Queues(runtime).control({ kind: 'release', merchantId, run: next }, delayMs);
  if (before && tooSoon(before)) return followUp(SECOND_MS);

  // If this step dies, its message has lost its token, and the tick's sweep starts a new drain.
  const config = await reader.read({ merchantIds: [merchantId], asOf: now, withHealth: true });
  const allowance = Math.min(drain.allowance, config.catalog.settings.releasePerSecond);
  const step = { merchantId, allowance, now, lastStepAt: before?.steppedAt ?? 0, rounds: drain.rounds ?? [] };
  const { count, rounds, againInMs } = await releaseSome(runtime, config, step);

  const quietSteps = againInMs === undefined ? drain.quietSteps + 1 : 0;
  const nextAllowance = Math.max(FIRST_ALLOWANCE, 2 * count);
  await update(
    (current) =>
      current && { ...current, rounds, ...(current.token === next && { allowance: nextAllowance, quietSteps }) },
  );
  const delayMs = againInMs ?? QUIET_WAITS_MS[drain.quietSteps];
  if (delayMs !== undefined) await followUp(delayMs);
}
