import { BacklogIndex } from '../../shared/aws/deliveries/backlog-index.ts';
import { DeliveryStore } from '../../shared/aws/deliveries/delivery-store.ts';
import { compareProgress } from '../../shared/domain/delivery/state.ts';

/**
 * A delivery that waits for a queue message must have one, unless the test lost it. The scheduled run would queue it again
 * after minutes, so nothing at the end of a run would show that a worker had dropped it.
 */
export async function checkQueues({ bmq, faults, findings, operator, stranded }) {
  const { runtime } = bmq.sandbox;
  const store = new DeliveryStore(runtime);
  const { items } = await new BacklogIndex(runtime).overdue(Infinity, 100_000, undefined);

  for (const { delivery, state, revision } of await store.load(items.map(({ pk, sk }) => ({ pk, sk })))) {
    const movesItOn = ({ deliveryId = delivery.id, eventId, progress }) =>
      deliveryId === delivery.id && eventId === delivery.eventId && compareProgress(progress, state.progress) >= 0;
    const waitsInTable =
      state.overdueAt === undefined ||
      state.phase.isFarOff ||
      state.phase.isInLine ||
      ['batch', 'follower'].includes(state.phase.as);
    if (waitsInTable || faults.queues.queued().some(movesItOn)) continue;
    // Work goes on meanwhile. An unchanged record proves that it was without a message just now.
    if ((await store.get(delivery.merchantUid, delivery.id)).revision !== revision) continue;

    const shop = operator.shops.find(({ uid }) => uid === delivery.merchantUid);
    if (faults.queues.lost().some(movesItOn)) stranded.add(delivery.id);
    else
      findings.add(
        'message dropped',
        { shop, id: delivery.eventId },
        `${delivery.id} waits for a message, and has none`,
      );
  }
  await findings.gatherEvidence();
}
