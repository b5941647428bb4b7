import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startLocalAws } from '../../sandbox/aws/local-aws.ts';
import { systemClock } from '../../shared/clock.ts';
import { connect, uniqueName } from '../contract/clients.ts';

export function scratchDir() {
  const dir = mkdtempSync(join(tmpdir(), 'bmq-local-aws-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A local AWS with clients and a clock that can jump, closed at the end of the test. */
export async function start(options = {}) {
  let offsetMs = 0;
  const errors = [];
  const clock = { ...systemClock, now: () => Date.now() + offsetMs };
  const aws = await startLocalAws({ port: 0, clock, onError: (error) => errors.push(error), ...options });
  onTestFinished(aws.close);
  const clients = connect(aws);
  return {
    ...clients,
    aws,
    clock,
    errors,
    jump(ms) {
      offsetMs += ms;
      aws.wake();
    },
    /** Maps a new function to the queue, and returns the bodies of each batch that it is given. */
    async consume(queue, { handler = async () => {}, timeoutMs = 5000, ...settings } = {}) {
      const batches = [];
      const FunctionName = aws.addFunction(uniqueName(), {
        timeoutMs,
        handler(event, context) {
          batches.push(event.Records.map(({ body }) => body));
          return handler(event, context);
        },
      });
      const { UUID } = await clients.lambda.createEventSourceMapping({
        FunctionName,
        EventSourceArn: queue.arn,
        FunctionResponseTypes: ['ReportBatchItemFailures'],
        ...settings,
      });
      return { batches, UUID };
    },
  };
}

export const numbered = (count) => Array.from({ length: count }, (_, n) => String(n));

export async function fill(queue, bodies, more = {}) {
  for (let at = 0; at < bodies.length; at += 10) {
    await queue.sendBatch(bodies.slice(at, at + 10).map((MessageBody) => ({ MessageBody, ...more })));
  }
}

/** A promise that a test resolves when it chooses. */
export function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
