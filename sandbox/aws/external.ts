import { setTimeout as delay } from 'node:timers/promises';
import { type QueueAttributeName, QueueDoesNotExist, SQS } from '@aws-sdk/client-sqs';
import { SQS_BATCH_ENTRIES } from '../../shared/aws/limits.ts';
import { ACCOUNT_ID, nameOf, REGION } from './account.ts';
import type { Received } from './message.ts';
import { type MessageSource, payloadBudget } from './message-source.ts';
import type { Outbox, Publication } from './outbox.ts';
import type { Service } from './server.ts';

/** Short, because an emulator holds a thread for each long poll and goes on with it after a hang-up. */
const WAIT_SECONDS = 1;
const FORWARDED_HEADERS = /^(authorization|content-type|x-amz.*)$/;

/** Passes calls on to another emulator, and notes what it accepts for SNS so that the outbox still shows it. */
export function forwardTo(endpoint: string, outbox: Outbox): Service {
  const kept = (headers: [string, unknown][]) =>
    Object.fromEntries(headers.filter(([name]) => FORWARDED_HEADERS.test(name))) as Record<string, string>;
  return async ({ method, headers, body, hangUp }) => {
    const response = await fetch(endpoint, { method, headers: kept(Object.entries(headers)), body, signal: hangUp() });
    if (response.ok && !headers['x-amz-target']) {
      const form = new URLSearchParams(body);
      if (form.get('Action') === 'Publish') outbox.record(Object.fromEntries(form) as unknown as Publication);
    }
    return { status: response.status, headers: kept([...response.headers]), body: await response.text() };
  };
}

/** Another emulator's queues, read through the SDK. They run on real time, and a batch on its way here is not seen as due. */
export function externalSource(endpoint: string): MessageSource {
  const sqs = new SQS({
    endpoint,
    region: REGION,
    credentials: { accessKeyId: 'test', secretAccessKey: 'test' },
    requestHandler: { httpAgent: { maxSockets: Number.POSITIVE_INFINITY } },
  });
  const urlOf = (arn: string) => `${endpoint}/${ACCOUNT_ID}/${nameOf(arn)}`;
  const ignoreMissing = (error: unknown) => {
    if (!(error instanceof QueueDoesNotExist)) throw error;
  };
  const attribute = async (arn: string, name: QueueAttributeName) => {
    const reply = await sqs.getQueueAttributes({ QueueUrl: urlOf(arn), AttributeNames: [name] }).catch(ignoreMissing);
    return reply ? Number(reply.Attributes?.[name]) : undefined;
  };
  const receive = async (arn: string, room: number) => {
    const reply = await sqs
      .receiveMessage({
        QueueUrl: urlOf(arn),
        MaxNumberOfMessages: Math.min(room, SQS_BATCH_ENTRIES),
        WaitTimeSeconds: WAIT_SECONDS,
        MessageSystemAttributeNames: ['All'],
        MessageAttributeNames: ['All'],
      })
      .catch(ignoreMissing);
    if (!reply) await delay(WAIT_SECONDS * 1000);
    return (reply?.Messages ?? []) as Received[];
  };
  const gathering = new Set<string>();

  return {
    visibilitySeconds: (arn) => attribute(arn, 'VisibilityTimeout'),
    async gather(arn, { size, windowMs, signal }) {
      const messages = await receive(arn, size);
      if (messages.length === 0) return [];
      gathering.add(arn);
      try {
        const until = performance.now() + windowMs;
        while (messages.length < size && performance.now() < until && !signal.aborted) {
          messages.push(...(await receive(arn, size - messages.length)));
        }
        const batch = signal.aborted ? [] : messages.filter(payloadBudget(arn));
        for (const { ReceiptHandle } of messages.slice(batch.length)) {
          await sqs.changeMessageVisibility({ QueueUrl: urlOf(arn), ReceiptHandle, VisibilityTimeout: 0 });
        }
        return batch;
      } finally {
        gathering.delete(arn);
      }
    },
    async delete(arn, messages) {
      const entries = messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
      while (entries.length > 0) {
        await sqs.deleteMessageBatch({ QueueUrl: urlOf(arn), Entries: entries.splice(0, SQS_BATCH_ENTRIES) });
      }
    },
    hasDue: async (arn) => !!(await attribute(arn, 'ApproximateNumberOfMessages')) || gathering.has(arn),
    nextDueAt: () => Number.POSITIVE_INFINITY,
  };
}
