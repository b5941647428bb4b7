import pMap from 'p-map';
import { type Collected, Collector } from '../../shared/aws/deliveries/collector.ts';
import { endpointToCall } from '../../shared/aws/encryption/endpoint-secrets.ts';
import { Queues } from '../../shared/aws/queues.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import type { ItemBatch } from '../../shared/domain/delivery/item-batch.ts';
import { itemBatchBody } from '../../shared/domain/queues/lane-message.ts';
import { DELIVER_TIMEOUT_SECONDS, MAX_TIMEOUT_MS } from '../../shared/domain/queues/lanes.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';
import type { CallResult } from '../../shared/domain/webhook/call-result.ts';
import { batchMessage } from '../../shared/domain/webhook/items.ts';
import type { WebhookMessage } from '../../shared/domain/webhook/profiles/profile.ts';
import type { Batch } from './batch.ts';
import type { Observer } from './observer.ts';

/** For claiming and recording the items, beside the longest call. */
const NEEDED_MS = MAX_TIMEOUT_MS + 15 * SECOND_MS;
/** By then the drain has formed the batch anew. */
const MAX_HOPS = 30;

/** Claim, send, record, as for one delivery, but with one request for all. */
export async function sendItemBatch(batch: Batch, items: ItemBatch): Promise<void> {
  const { runtime, reader, config, updater, workload, admission } = batch;
  const { merchantUid, endpointUid, deliveryIds, maxSize, hops } = items;
  const merchant = config.merchant(idOf(merchantUid));
  const stored = merchant?.endpoints.find(({ uid }) => uid === endpointUid);
  // Whatever is not sent here stays in its backlog, and the drain sees to it.
  if (merchant?.uid !== merchantUid || !stored?.batch || hops > MAX_HOPS) return;
  const subscriber = { merchant, endpoint: stored };
  const requeue = (changes: Partial<ItemBatch>, delayMs: number): Promise<void> =>
    new Queues(runtime).sendAll([
      { queue: batch.queue, body: itemBatchBody({ ...items, ...changes }), delayMs, group: merchant.id },
    ]);

  await workload.batching(stored.ordered ? maxSize : deliveryIds.length, async (hasRoom) => {
    if (!hasRoom || batch.remainingMs() < NEEDED_MS || !(await admission.fitsRateLimit(subscriber)))
      return requeue({ hops: hops + 1 }, SECOND_MS);
    const endpoint = await endpointToCall(runtime, subscriber);
    const collector = new Collector(runtime, reader, updater, {
      merchantUid,
      for: 'batch',
      maxSize,
      leaseMs: DELIVER_TIMEOUT_SECONDS * SECOND_MS,
    });
    const left = await collector.collect(deliveryIds);
    await collector.addFollowers();
    const { collected } = collector;
    if (collected.length === 0) return;

    const message = batchMessage(collected.map((each) => each.message) as [WebhookMessage]);
    const timeoutMs = Math.max(...collected.map(({ subscription }) => subscription.type.definition.delivery.timeoutMs));
    await workload.delivering(merchant.id, async () => {
      const result = await watchOnce(batch, collected, (whenSlow) =>
        workload.calling(() => runtime.sender.call(endpoint, message, { timeoutMs, whenSlow })),
      );
      await record(batch, collector, result);
    });
    if (left.length > 0) await requeue({ deliveryIds: left }, 0);
  });
}

type Watched = Awaited<ReturnType<Observer['watch']>>;

/** The request counts once for each type that it holds. */
async function watchOnce(
  { observer }: Batch,
  collected: readonly Collected[],
  call: Parameters<Observer['watch']>[2],
): Promise<Watched> {
  const oneOfEachType = new Map(collected.map((each) => [each.message.messageType, each]));
  let called: Promise<CallResult> | undefined;
  const callOnce: typeof call = (whenSlow) => {
    called ??= call(whenSlow);
    return called;
  };
  const watched = [...oneOfEachType.values()].map(({ stored, subscription }) =>
    observer.watch(stored.delivery, subscription, callOnce),
  );
  return (await Promise.all(watched))[0] as Watched;
}

/** The events of one order key are recorded in their order, so that a crash leaves only the last ones to be sent again. */
async function record(batch: Batch, { collected, owner }: Collector, { attempt, failure }: Watched): Promise<void> {
  const batchSize = collected.length;
  const lines = new Map<string, Collected[]>();
  for (const each of collected) {
    const { id, orderGroup = id } = each.message;
    lines.set(orderGroup, [...(lines.get(orderGroup) ?? []), each]);
  }
  const recordLine = async (line: Collected[]): Promise<void> => {
    // After a failure the followers get back in line first, so that they are there when the first goes again.
    for (const { stored, subscription } of failure ? line.toReversed() : line) {
      const { retryScheduleSeconds: scheduleSeconds } = subscription.type.definition.delivery;
      const rules = { atMostOnce: false, wasLast: false, scheduleSeconds, random: batch.runtime.random(), batchSize };
      const { known } = await batch.updater.apply(stored, {
        kind: 'attempted',
        owner,
        attempt: { ...attempt, batchSize },
        failure,
        ...rules,
      });
      batch.report(known, attempt);
    }
  };
  await pMap(lines.values(), recordLine, { concurrency: 25, stopOnError: false });
  if (failure) await batch.observer.startDrainFor((collected[0] as Collected).stored.delivery);
}
