import { allEnded } from '../../shared/all-ended.ts';
import { partitionsOf } from '../../shared/aws/deliveries/delivery-item.ts';
import { DeliveryStore, LOAD_AT_ONCE } from '../../shared/aws/deliveries/delivery-store.ts';
import { DeliveryWriter } from '../../shared/aws/deliveries/delivery-writer.ts';
import { Documents } from '../../shared/aws/documents.ts';
import {
  FailedEventStore,
  failedEventPartitions,
  type StoredFailedEvent,
} from '../../shared/aws/events/failed-event-store.ts';
import { timelineRows } from '../../shared/aws/events/timeline.ts';
import { NO_REVISION } from '../../shared/aws/formats/item-v1.ts';
import {
  BETWEEN_PASSES_MS,
  MIGRATION_KEY,
  MIGRATION_STEP_MS,
  type MigrationState,
} from '../../shared/aws/formats/migration-state.ts';
import { MerchantStore } from '../../shared/aws/merchant-store.ts';
import { Queues } from '../../shared/aws/queues.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import { type Item, keyAfter, Table } from '../../shared/aws/table.ts';
import type { IndexName } from '../../shared/aws/table-schema.ts';
import type { Catalog } from '../../shared/domain/config/catalog.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import type { Retention } from '../../shared/domain/config/retention.ts';
import { readAnyFormat } from '../../shared/domain/queues/lane-message.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';

// Format 1's items are upgraded whenever they are read. That cannot give them the index entries by which format 2 finds
// them, so this walks format 1's own indexes once and writes those.

interface Source {
  readonly index: IndexName;
  readonly partition: string;
  readonly pageSize: number;
  migrate(runtime: Runtime, entries: Item[], retention: Retention): Promise<unknown>;
}

const sources = (index: IndexName, partitions: string[], pageSize: number, migrate: Source['migrate']): Source[] =>
  partitions.map((partition) => ({ index, partition, pageSize, migrate }));

const WAITING = sources(
  'open',
  [...partitionsOf('retrying'), ...partitionsOf('held')],
  LOAD_AT_ONCE,
  rewriteDeliveries,
);
const FAILED = sources(
  'open',
  [...failedEventPartitions('rejection'), ...failedEventPartitions('dead-letter')],
  10,
  fileOutcomes,
);
const DEAD = sources('open', partitionsOf('dead'), LOAD_AT_ONCE, rewriteDeliveries);
const ROUTED = sources('list', partitionsOf('all'), 500, fileRouted);
// Failed events come after the routed ones, whose tombstones say whom they were for.
const PASSES = [
  [...WAITING, ...ROUTED, ...FAILED, ...DEAD],
  [...WAITING, ...FAILED],
];

/** Does a bounded part of the migration. Steps may overlap, repeat or die. */
export async function migrate(runtime: Runtime, catalog: Catalog): Promise<void> {
  const { clock } = runtime;
  const documents = new Documents(runtime);
  const startedAt = clock.now();
  const { types, channels } = catalog.content;
  const hasHadEvents =
    types.some(({ deletedAt }) => deletedAt) || channels.some(({ kind, readyAt }) => kind === 'type' && readyAt);
  const first: MigrationState = { pass: 0, partition: 0, notBefore: 0, ...(!hasHadEvents && { done: true }) };
  const { after: start = first } = await documents.update<MigrationState>(MIGRATION_KEY, (stored) => stored ?? first);
  if (start.done || start.notBefore > startedAt) return;

  let state = start;
  while (state.pass === start.pass && clock.now() - startedAt < MIGRATION_STEP_MS)
    state = await migratePage(runtime, state, catalog.retention);
  const isSame = (stored: unknown): boolean => JSON.stringify(stored) === JSON.stringify(start);
  const { after } = await documents.update<MigrationState>(MIGRATION_KEY, (stored) =>
    isSame(stored) ? state : stored,
  );
  // Of steps that overlapped, only the first to end goes on.
  const goesOn = after === state && state.pass === start.pass;
  await new Queues(runtime).control([{ kind: 'sweep' }, ...(goesOn ? [{ kind: 'migrate' } as const] : [])], SECOND_MS);
}

async function migratePage(runtime: Runtime, state: MigrationState, retention: Retention): Promise<MigrationState> {
  const source = PASSES[state.pass]?.[state.partition];
  if (!source) {
    const pass = state.pass + 1;
    return {
      pass,
      partition: 0,
      notBefore: runtime.clock.now() + BETWEEN_PASSES_MS,
      ...(!PASSES[pass] && { done: true }),
    };
  }
  const { items, stoppedAt } = await new Table(runtime).query({ ...source, from: state.from }, source.pageSize);
  await source.migrate(runtime, items, retention);
  return stoppedAt
    ? { ...state, from: keyAfter(stoppedAt) }
    : { ...state, partition: state.partition + 1, from: undefined };
}

/** Writes each delivery back as it was read. One that a worker has written meanwhile is in format 2 already. */
async function rewriteDeliveries(runtime: Runtime, entries: Item[], retention: Retention): Promise<unknown> {
  const writer = new DeliveryWriter(runtime, retention);
  const old = (await new DeliveryStore(runtime).load(entries)).filter(({ revision }) => revision === NO_REVISION);
  return allEnded(old.map((stored) => writer.commit(stored, stored.state)));
}

/** Files each rejection and dead letter under its event. */
function fileOutcomes(runtime: Runtime, entries: Item[], retention: Retention): Promise<unknown> {
  const store = new FailedEventStore(runtime);
  const file = async ({ sk }: Item): Promise<void> => {
    const stored = await store.get(sk);
    if (!stored || (await isFiled(runtime, stored))) return;
    const { id, kind, reason, messageType, topic, merchantId, eventId = id, queuedAt: publishedAt } = stored.failed;
    const merchantUid = merchantId === undefined ? '' : await firstUidOf(runtime, merchantId);
    const outcome = kind === 'rejection' ? 'rejected' : 'dead-letter';
    const subject = { messageType, topic, merchantId, merchantUid, eventId, publishedAt };
    await store.put(stored.failed, stored.body, { retention, outcome: { ...subject, outcome, reason } });
  };
  return allEnded(entries.map(file));
}

/** The event of a dead-lettered delivery message is known by that delivery, if it has a record. */
async function isFiled(runtime: Runtime, { failed, body, eventPartition }: StoredFailedEvent): Promise<boolean> {
  if (eventPartition) return (await new Table(runtime).get({ pk: eventPartition, sk: failed.id })) !== undefined;
  const inbound = readAnyFormat(body, failed.queuedAt);
  if (inbound.kind !== 'delivery') return false;
  const { merchantUid, eventId } = inbound.message.delivery;
  return (await new DeliveryStore(runtime).ofEvent({ merchantUid, eventId })).length > 0;
}

/** Of the merchant that had this id before any that has reused it. */
async function firstUidOf(runtime: Runtime, merchantId: string): Promise<string> {
  const merchants = new MerchantStore(runtime);
  const merchant = await merchants.get(merchantId);
  return merchant && !merchant.reusesId ? merchant.uid : merchants.absentUid(merchantId);
}

/** Adds the deliveries to the timeline, notes the endpoints that they reached, and leaves tombstones for deleted merchants. */
async function fileRouted(runtime: Runtime, entries: Item[], retention: Retention): Promise<void> {
  const routed = entries.map(({ sk: id, listSk, messageType }) => {
    const [merchantUid = '', createdAt] = (listSk as string).split('#');
    return { id, merchantUid, messageType: messageType as string, createdAt: Number(createdAt) };
  });
  await new Table(runtime).putMany(timelineRows(routed, runtime.clock.now(), retention));

  const merchants = new MerchantStore(runtime);
  const ids = [...new Set(routed.map(({ merchantUid }) => merchantUid))].filter((uid) => idOf(uid) === uid);
  const existing = new Set((await merchants.getMany(ids)).map(({ id }) => id));
  const reachedOf = (id: string): { uid: string }[] =>
    entries
      .filter(({ status }, index) => status === 'delivered' && routed[index]?.merchantUid === id)
      .map(({ endpointId }) => ({ uid: endpointId as string }));
  await allEnded(
    ids.map((id) =>
      existing.has(id) ? merchants.noteReached(id, reachedOf(id)) : merchants.noteDeleted({ uid: id, version: 0 }),
    ),
  );
}
