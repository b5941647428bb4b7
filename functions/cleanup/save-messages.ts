import { DeleteMessageBatchCommand } from '@aws-sdk/client-sqs';
import pMap from 'p-map';
import { allEnded } from '../../shared/all-ended.ts';
import { FailedEventStore } from '../../shared/aws/events/failed-event-store.ts';
import { SQS_BATCH_ENTRIES } from '../../shared/aws/limits.ts';
import { type QueueRecord, Queues } from '../../shared/aws/queues.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import type { Source } from '../../shared/aws/sources.ts';
import { emptyForMs, queueUrl } from '../../shared/aws/stack.ts';
import { readUpstream } from '../../shared/aws/upstream.ts';
import { publicationBody } from '../../shared/domain/events/bus-event.ts';
import { readAnyFormat } from '../../shared/domain/queues/lane-message.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';
import { Unfinished } from './unfinished.ts';

export interface DoomedQueue {
  readonly name: string;
  /** For the queue of an SNS source. Any other holds lane messages. */
  readonly source?: Source | undefined;
}

const QUEUES_AT_ONCE = 10;
const RECEIVERS_PER_QUEUE = 8;
const VISIBILITY_SECONDS = 30;

/**
 * Moves the queues' messages into the table, until all have been empty for long enough. Nothing else may be reading them.
 * A delayed message cannot be received early, so this can take 15 minutes longer.
 */
export async function saveMessages(runtime: Runtime, queues: readonly DoomedQueue[], deadline: number): Promise<void> {
  const { clock, stack } = runtime;
  const pauseMs = Math.max(emptyForMs(stack) / 60, SECOND_MS);
  for (let emptySince = clock.now(); ; await clock.sleep(pauseMs)) {
    const lookedAt = clock.now();
    const counts = await pMap(queues, (queue) => saveReceivable(runtime, queue, deadline), {
      concurrency: QUEUES_AT_ONCE,
    });
    const count = counts.reduce((sum, each) => sum + each, 0);
    if (count > 0) emptySince = clock.now();
    else if (lookedAt - emptySince >= emptyForMs(stack)) return;
    if (clock.now() + pauseMs >= deadline) {
      throw new Unfinished(
        count > 0 ? `about ${count} messages were still queued` : 'the queues had only just turned empty',
      );
    }
  }
}

/** Answers with how many messages the queue was counted to hold beforehand. */
async function saveReceivable(runtime: Runtime, queue: DoomedQueue, deadline: number): Promise<number> {
  const { waiting = 0, inFlight = 0, delayed = 0 } = (await new Queues(runtime).backlog(queue.name)) ?? {};
  const receiver = async (): Promise<void> => {
    while (runtime.clock.now() < deadline && (await saveBatch(runtime, queue)));
  };
  await allEnded(
    Array.from({ length: Math.min(Math.ceil(waiting / SQS_BATCH_ENTRIES), RECEIVERS_PER_QUEUE) }, receiver),
  );
  return waiting + inFlight + delayed;
}

/** False if it got none. */
async function saveBatch(runtime: Runtime, { name, source }: DoomedQueue): Promise<boolean> {
  const { sqs, stack } = runtime;
  const QueueUrl = queueUrl(stack, name);
  // A short poll would ask only some of SQS's servers.
  const records = await new Queues(runtime).receive(name, { waitSeconds: 1, visibilitySeconds: VISIBILITY_SECONDS });
  if (records.length === 0) return false;
  await allEnded(records.map((record) => save(runtime, record, source)));
  // One that is not deleted comes again, and is saved under the same id.
  const Entries = records.map(({ receiptHandle }, index) => ({ Id: String(index), ReceiptHandle: receiptHandle }));
  await sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
  return true;
}

async function save(runtime: Runtime, record: QueueRecord, source: Source | undefined): Promise<void> {
  const { clock, stack } = runtime;
  const store = new FailedEventStore(runtime);
  if (source) return store.save(publicationBody(stack.name, readUpstream(record, source)), clock.now(), clock.now());
  const queuedAt = Number(record.attributes.SentTimestamp);
  const { kind } = readAnyFormat(record.body, queuedAt, stack.name);
  if (kind !== 'canary' && kind !== 'foreign' && kind !== 'item-batch')
    await store.save(record.body, queuedAt, clock.now());
}
