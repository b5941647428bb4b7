import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { startSandbox } from '../../sandbox/sandbox.ts';
import { CatalogStore } from '../../shared/aws/catalog-store.ts';
import { CATCH_ALL_OWNER } from '../../shared/domain/queues/channel.ts';
import { Api, inParallel, waitFor } from '../support/api.ts';
import { countInvocation, meter, noUsage, type Usage } from '../support/meter.ts';
import { FAULTS_ONLY } from '../support/sandbox-log.ts';
import { startReceiver } from './receiver.ts';
import { startWorkerProcess, type WorkerProcess } from './worker-process.ts';

/** A sandbox on disk, with merchants that answer at once. */
export interface Rig {
  /** Only with `ownProcess`. */
  readonly worker: WorkerProcess | undefined;
  readonly api: Api;
  /** All that the API function has used so far. */
  readonly apiUsage: Usage;
  refuseNext(calls: number): void;
  /** Batches wait until `until` has resolved, and a backlog grows behind them. */
  hold(until: Promise<unknown>): void;
  /** One PutEvents of events, each for the next merchant, all of the next type. */
  put(count: number): Promise<void>;
  /** The same, for a merchant that has no endpoint. */
  putUnsent(count: number): Promise<void>;
  /** Waits until all that was put has arrived and been recorded. */
  drain(): Promise<void>;
  /** What the worker used during `work`. */
  usageOf(work: () => Promise<void>): Promise<Usage>;
  close(): Promise<void>;
}

const EVENT_BYTES = 1024;
/** A rule that keeps nearly all of the event, so that the log holds two texts of 1 KB: the dearer case. */
const RULE = { fields: ['id', 'total', 'note'].map((name) => ({ name, from: `order.${name}` })) };

const MAX_RETRIES = 5;
const NO_ENDPOINT = 'no-endpoint';
const PARTNER = 'partner';

export interface RigOptions {
  readonly merchants: number;
  readonly types: number;
  readonly keepUnsent?: boolean;
  readonly referencePaths?: readonly string[];
  readonly eventBytes?: number;
  /** The merchants have no endpoints, and one partner receives for them all. */
  readonly throughPartner?: boolean;
  /** The first type has a rollout, to one merchant. */
  readonly withRollout?: boolean;
  /** Each call needs a new TLS connection. It needs `ownProcess`. */
  readonly tls?: boolean;
  /** The source file of a worker that runs in a process of its own, where its AWS calls are not counted. */
  readonly ownProcess?: string;
}

export async function startRig(options: RigOptions): Promise<Rig> {
  const { merchants, types, keepUnsent, referencePaths, eventBytes = EVENT_BYTES, tls, ownProcess } = options;
  let worker: WorkerProcess | undefined;
  let gate: Promise<unknown> | undefined;
  let [published, puts] = [0, 0];
  let usage = noUsage();
  const apiUsage = noUsage();
  const dataDir = mkdtempSync(join(tmpdir(), 'bmq-bench-'));
  const receiver = await startReceiver(dataDir);
  const adminKey = randomUUID();
  const sandbox = await startSandbox({
    port: 0,
    dataDir,
    adminKey,
    consoleDir: dataDir,
    log: FAULTS_ONLY,
    instrument: {
      clients(name, clients) {
        if (name === 'deliver') meter(clients, () => usage);
        if (name === 'api') meter(clients, () => apiUsage);
      },
      handler: (name, handler) => async (event, context) => {
        if (name !== 'deliver') return handler(event, context);
        await gate;
        countInvocation(usage, event.Records);
        return (worker?.handler ?? handler)(event, context);
      },
    },
  });

  const api = new Api(sandbox.url, adminKey);
  async function putEvents(count: number, detail: () => string): Promise<void> {
    const entry = { EventBusName: 'bmq', Source: 'shop', DetailType: `order${puts++ % types}` };
    const Entries = Array.from({ length: count }, () => ({ ...entry, Detail: detail() }));
    const { FailedEntryCount } = await sandbox.runtime.events.send(new PutEventsCommand({ Entries }));
    if (FailedEntryCount) throw new Error('The bus refused an event');
  }
  const rig: Rig = {
    get worker() {
      return worker;
    },
    api,
    apiUsage,
    refuseNext: receiver.refuseNext,
    hold(until) {
      gate = until;
    },
    put: (count) => putEvents(count, () => detail(`merchant-${published % merchants}`, published++, eventBytes)),
    putUnsent: (count) => putEvents(count, () => detail(NO_ENDPOINT, 0, eventBytes)),
    async drain() {
      await sandbox.aws.idle();
      await waitFor('every delivery', () => receiver.arrived() >= published);
      await sandbox.aws.idle();
      if (receiver.arrived() > published) throw new Error('A delivery came twice');
    },
    async usageOf(work) {
      usage = noUsage();
      await work();
      return usage;
    },
    async close() {
      worker?.close();
      await api.close();
      await sandbox.close();
      await receiver.close();
      rmSync(dataDir, { recursive: true });
    },
  };
  const url = tls ? receiver.tlsUrl : receiver.url;
  if (options.throughPartner) await api.addMerchant(PARTNER, url);
  await inParallel(merchants, 8, (index) =>
    options.throughPartner
      ? api.call('PUT', `/merchants/merchant-${index}`, { partners: [PARTNER] })
      : api.addMerchant(`merchant-${index}`, url),
  );
  await api.call('PUT', `/merchants/${NO_ENDPOINT}`, {});
  const definition = {
    ...RULE,
    keepUnsent,
    referencePaths,
    delivery: { retryScheduleSeconds: Array(MAX_RETRIES).fill(1) },
  };
  await api.addTypes(Object.fromEntries(Array.from({ length: types }, (_, index) => [`order${index}`, definition])));
  if (options.withRollout) {
    await api.call('PUT', '/message-types/order0/rollout', {
      definition: { ...definition, topic: 'order0' },
      merchants: ['merchant-0'],
    });
  }
  // For a new type's first seconds the catch-all gets a copy of each event, which would be counted too.
  await waitFor('the catch-all to leave the topics out', async () => {
    const catalog = await new CatalogStore(sandbox.runtime).load();
    const [rule] = catalog.channel('catch-all', CATCH_ALL_OWNER)?.rules ?? [];
    // A rule does not apply to all events at once, even when a canary has come through.
    return rule?.excludes.length === types && (rule.provenAt ?? Infinity) + sandbox.runtime.stack.settleMs < Date.now();
  });
  if (ownProcess) worker = await startWorkerProcess(sandbox, dataDir, ownProcess, receiver);
  return rig;
}

/** The note is random, so compression cannot flatter the sizes. */
function detail(merchantId: string, n: number, bytes: number): string {
  const event = (note: string): string => JSON.stringify({ merchantId, order: { id: n, total: 10.5, note } });
  return event(randomBytes(bytes).toString('base64').slice(event('').length, bytes));
}
