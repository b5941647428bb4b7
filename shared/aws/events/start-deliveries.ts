import { allEnded } from '../../all-ended.ts';
import type { Config } from '../../domain/config/config.ts';
import { idOf } from '../../domain/config/identity.ts';
import { isAtMostOnce } from '../../domain/delivery/delivery.ts';
import { haveSameSource, unpackPayload } from '../../domain/delivery/payload.ts';
import { isCancelled, mayHaveArrived } from '../../domain/delivery/state.ts';
import { ID_REUSED } from '../../domain/events/failed-event.ts';
import type { FanOutResult, Routed } from '../../domain/events/fan-out.ts';
import type { NewDelivery } from '../../domain/events/receivers.ts';
import { correct, latestLike, shapeOf } from '../deliveries/corrections.ts';
import type { StoredDelivery } from '../deliveries/delivery-store.ts';
import { DeliveryUpdater } from '../deliveries/delivery-updater.ts';
import type { Runtime } from '../runtime.ts';
import { Table } from '../table.ts';
import { timelineRows } from './timeline.ts';

export interface StartOptions {
  /** Also restarts the dead ones. */
  readonly revive?: boolean;
  /** It had deliveries before. */
  readonly wasRouted?: boolean;
}

/** Queues those of an event's deliveries that are missing, outside a worker. What was delivered is not sent again. */
export async function startDeliveries(
  runtime: Runtime,
  routed: Routed,
  config: Config,
  { revive, wasRouted }: StartOptions,
): Promise<FanOutResult> {
  const { deliveries, ...subject } = routed;
  const [{ delivery: first, payload: firstPayload }] = deliveries as [NewDelivery];
  const now = runtime.clock.now();
  const { retention } = config.catalog;
  const type = config.catalog.type(first.messageType);
  const updater = new DeliveryUpdater(runtime, config);
  const receivers = new Map(deliveries.map(({ delivery }) => [delivery.merchantUid, delivery]));
  const earlier = (await allEnded([...receivers.values()].map((each) => updater.store.ofEvent(each))))
    .flat()
    .filter(({ delivery }) => delivery.topic === first.topic && delivery.messageType === first.messageType);
  const erasedFor = new Set(earlier.flatMap(({ delivery, state }) => (state.erasedAt ? delivery.merchantUid : [])));
  const kept = earlier.find(({ delivery }) => !erasedFor.has(delivery.merchantUid));
  if (kept && !haveSameSource(kept.payload, firstPayload))
    return { ...subject, outcome: 'rejected', reason: ID_REUSED };

  const startOne = async ({ data, ...content }: NewDelivery): Promise<unknown> => {
    const { merchantUid, endpointUid, createdAt } = content.delivery;
    const hasHadIt = ({ delivery, state }: StoredDelivery): boolean =>
      delivery.merchantUid === merchantUid &&
      idOf(delivery.endpointUid) === idOf(endpointUid) &&
      (state.deliveredAt !== undefined || (isAtMostOnce(delivery, type) && mayHaveArrived(state)));
    if (erasedFor.has(merchantUid) || earlier.some((each) => hasHadIt(each) || isCancelled(each.state))) return;

    const latest = latestLike(content, earlier);
    if (!latest) {
      // The record of a success may have expired while that of another endpoint's failure has not.
      const endpoint = config.merchant(idOf(merchantUid))?.endpoints.find(({ uid }) => uid === endpointUid);
      const mayBeForgotten = now - createdAt > retention.shortestMs && (endpoint?.createdAt ?? 0) <= createdAt;
      return wasRouted && mayBeForgotten ? undefined : updater.apply(content, { kind: 'start' });
    }
    if (!revive || latest.state.phase.is !== 'dead') return;
    return unpackPayload(latest.payload).data === data
      ? updater.apply(latest, { kind: 'replay', seen: latest.state.progress })
      : correct(updater, latest, shapeOf(content));
  };
  await allEnded([...deliveries.map(startOne), new Table(runtime).putMany(timelineRows([first], now, retention))]);
  return routed;
}
