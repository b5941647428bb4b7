import { allEnded } from '../../../shared/all-ended.ts';
import type { ConfigReader } from '../../../shared/aws/config-reader.ts';
import { BacklogIndex } from '../../../shared/aws/deliveries/backlog-index.ts';
import { DeliveryStore, LOAD_AT_ONCE, type StoredDelivery } from '../../../shared/aws/deliveries/delivery-store.ts';
import { DeliveryUpdater } from '../../../shared/aws/deliveries/delivery-updater.ts';
import type { Line } from '../../../shared/aws/order/order-store.ts';
import { Queues } from '../../../shared/aws/queues.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { chunks } from '../../../shared/chunks.ts';
import { idOf } from '../../../shared/domain/config/identity.ts';
import { SECOND_MS } from '../../../shared/domain/time.ts';
import { noteMissedPolls } from './missed-polls.ts';
import { gateFor } from './release.ts';

const PAGE = 200;
const BACKLOGS_PER_READ = 500;

/** Starts a drain for every merchant with blocked deliveries that do not wait for a person or a poll. */
export async function sweepBacklogs(runtime: Runtime, reader: ConfigReader): Promise<void> {
  const heads = await new BacklogIndex(runtime).heads(PAGE);
  const asOf = runtime.clock.now();
  const oldest = new Map(heads.sort((a, b) => b.giveUpAt - a.giveUpAt).map((entry) => [entry.backlog, entry]));
  for (const group of chunks([...oldest.values()], { count: BACKLOGS_PER_READ })) {
    const config = await reader.read({
      merchantIds: group.map(({ merchantUid }) => idOf(merchantUid)),
      asOf,
      withHealth: true,
    });
    const drainable = group.filter((entry) => {
      const answer = gateFor(entry, config, asOf);
      return answer.is !== 'closed' || answer.until !== undefined;
    });
    const merchantIds = new Set(drainable.map(({ merchantUid }) => idOf(merchantUid)));
    await new Queues(runtime).control([...merchantIds].map((merchantId) => ({ kind: 'release', merchantId })));
    await noteMissedPolls(runtime, config, group);
  }
}

export async function advanceLine(runtime: Runtime, reader: ConfigReader, line: Line): Promise<void> {
  const config = await reader.read({
    merchantIds: [idOf(line.merchantUid)],
    asOf: runtime.clock.now(),
    withHealth: false,
  });
  await new DeliveryUpdater(runtime, config).order.advance(line);
}

/**
 * The table can rebuild the queues: this queues one page of overdue deliveries again, and asks for the next. If the
 * first message was only late, one of the two is dropped as a duplicate. The same index has the delayed events that
 * are nearly due, and the deliveries in line whose turn it is to be checked.
 */
export async function requeueOverdue(runtime: Runtime, reader: ConfigReader, cursor?: string): Promise<void> {
  const asOf = runtime.clock.now();
  const page = await new BacklogIndex(runtime).overdue(asOf, PAGE, cursor);
  // Asked for first, so that a delivery which cannot be written holds up no other page.
  if (page.cursor) await new Queues(runtime).control({ kind: 'overdue', cursor: page.cursor }, SECOND_MS);
  for (const keys of chunks(page.items, { count: LOAD_AT_ONCE })) {
    const stored = await new DeliveryStore(runtime).load(keys);
    const merchantIds = stored.map(({ delivery }) => idOf(delivery.merchantUid));
    const updater = new DeliveryUpdater(runtime, await reader.read({ merchantIds, asOf, withHealth: false }));
    const applied = await allEnded(stored.map((each) => updater.apply(each, { kind: 'overdue' })));
    const wasLost = ({ state: { phase } }: StoredDelivery): boolean =>
      phase.is === 'sending' || (phase.is === 'delayed' && !phase.isFarOff);
    const count = stored.filter((each, index) => wasLost(each) && applied[index]?.change !== 'none').length;
    if (count > 0) runtime.log.warn('Overdue deliveries were queued again', { count });
  }
}
