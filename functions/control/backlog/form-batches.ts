import type { BlockedEntry } from '../../../shared/aws/deliveries/backlog-index.ts';
import { Queues } from '../../../shared/aws/queues.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { fixedQueueName } from '../../../shared/aws/stack.ts';
import { chunks } from '../../../shared/chunks.ts';
import { type Config, type Subscription, subscriptionOf } from '../../../shared/domain/config/config.ts';
import { digest } from '../../../shared/domain/digest.ts';
import { isDegraded } from '../../../shared/domain/health/health.ts';
import { itemBatchBody } from '../../../shared/domain/queues/lane-message.ts';
import { queueFor } from '../../../shared/domain/queues/routing.ts';
import { SECOND_MS } from '../../../shared/domain/time.ts';

/** The batches that were queued for one endpoint in one step. */
export interface Round {
  readonly endpointUid: string;
  readonly at: number;
  /** One entry of each. While the index still shows it, its batch has not been claimed. */
  readonly marks: readonly string[];
}

export const MAX_ITEMS_PER_ROUND = 4000;
const MAX_BATCHES_PER_ROUND = 100;
/** After this long a batch that nobody has claimed counts as lost. */
const ROUND_TIMEOUT_MS = 30 * SECOND_MS;

/**
 * Queues those batches of one endpoint that are full or have waited long enough. `entries` are oldest first. No delivery is
 * written here, so a round waits until the one before has left the index. Answers with the round that is under way, if any.
 */
export async function formBatches(
  runtime: Runtime,
  config: Config,
  entries: readonly [BlockedEntry, ...BlockedEntry[]],
  { now, maxRequests, last }: { now: number; maxRequests: number; last: Round | undefined },
): Promise<Round | undefined> {
  const marks = new Set(last && now - last.at < ROUND_TIMEOUT_MS ? last.marks : []);
  if (marks.size > 0 && entries.some((entry) => marks.has(markOf(entry)))) return last;

  const { merchant, endpoint, health } = subscriptionOf(config, entries[0]) as Subscription;
  const { maxSize: fullSize = 1, maxWaitSeconds = 0 } = endpoint.batch ?? {};
  const sizeOf = ({ maxBatchSize = fullSize }: BlockedEntry): number => Math.min(maxBatchSize, fullSize);
  const hasWaited = (entry: BlockedEntry): boolean =>
    sizeOf(entry) < fullSize || now - entry.createdAt >= maxWaitSeconds * SECOND_MS;
  const taken = entries.slice(0, MAX_ITEMS_PER_ROUND);
  const batches = [...new Set(taken.map(sizeOf))]
    .flatMap((count) =>
      chunks(
        taken.filter((entry) => sizeOf(entry) === count),
        { count },
      ),
    )
    .filter((batch) => batch.length === fullSize || batch.some(hasWaited))
    .slice(0, Math.min(maxRequests, MAX_BATCHES_PER_ROUND)) as [BlockedEntry, ...BlockedEntry[]][];

  const messages = batches.map((batch) => {
    const [first] = batch;
    const { type } = subscriptionOf(config, first) as Subscription;
    const lane = isDegraded(merchant, health, type, now) ? 'degraded' : sizeOf(first) < fullSize ? 'retry' : 'regular';
    const queue =
      queueFor(config.catalog, merchant, type.name, lane) ?? fixedQueueName(config.catalog.stackName, 'spare');
    const body = itemBatchBody({
      merchantUid: merchant.uid,
      endpointUid: endpoint.uid,
      deliveryIds: batch.map(({ sk }) => sk),
      maxSize: sizeOf(first),
      hops: 0,
    });
    return { queue, body, group: merchant.id };
  });
  await new Queues(runtime).sendAll(messages);
  return batches.length > 0
    ? { endpointUid: endpoint.uid, at: now, marks: batches.map((batch) => markOf(batch.at(-1) as BlockedEntry)) }
    : undefined;
}

/** Changes when the delivery comes back after a failure. */
function markOf({ sk, failures, maxBatchSize }: BlockedEntry): string {
  return digest([sk, String(failures), String(maxBatchSize)], 10);
}
