import type { SQSRecord } from 'aws-lambda';
import { ConfigReader } from '../../shared/aws/config-reader.ts';
import { type SqsHandler, sqsHandler } from '../../shared/aws/sqs-handler.ts';
import { fixedQueueName, queueNameOf } from '../../shared/aws/stack.ts';
import { type ControlMessage, readControlMessage } from '../../shared/domain/control-message.ts';
import { resumeStalledJobs, runBulkStep } from './bulk/bulk-step.ts';
import { keepDeadLetter } from './dead-letters.ts';
import { recordCanary } from './reconcile/canary.ts';
import { reconcile } from './reconcile/reconcile.ts';
import { runRelease } from './release/release-run.ts';
import { sweepParked } from './release/sweep.ts';
import type { ControlRuntime } from './runtime.ts';

/** Drains the control queue and the dead-letter queue. */
export function createControlHandler(runtime: ControlRuntime): SqsHandler {
  const deadLetters = fixedQueueName(runtime.stack.name, 'dead-letters');
  const reader = new ConfigReader(runtime);
  const handle = async (record: SQSRecord): Promise<void> =>
    queueNameOf(record.eventSourceARN) === deadLetters
      ? keepDeadLetter(runtime, record)
      : act(runtime, reader, readControlMessage(record.body));
  return sqsHandler(runtime.log, (records) => Promise.allSettled(records.map(handle)));
}

async function act(runtime: ControlRuntime, reader: ConfigReader, message: ControlMessage): Promise<void> {
  switch (message.kind) {
    case 'tick':
      return tick(runtime);
    case 'reconcile':
      return reconcile(runtime, { asOf: message.asOf, audit: false });
    case 'canary':
      return recordCanary(runtime, message.canary);
    case 'release':
      return runRelease(runtime, reader, message.merchantId, message.run);
    case 'sweep':
      return sweepParked(runtime);
    case 'bulk':
      return runBulkStep(runtime, reader, message.jobId);
  }
}

/** Finds whatever a lost message or a crash left undone. A chore that fails waits for the next tick. */
async function tick(runtime: ControlRuntime): Promise<void> {
  const chores = {
    reconcile: reconcile(runtime, { asOf: runtime.clock.now(), audit: true }),
    sweep: sweepParked(runtime),
    jobs: resumeStalledJobs(runtime),
  };
  await Promise.all(
    Object.entries(chores).map(([chore, done]) =>
      done.catch((error) => runtime.log.error('A chore failed', { chore, error })),
    ),
  );
}
