import { setTimeout as delay } from 'node:timers/promises';
import { ListRulesCommand, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { ListEventSourceMappingsCommand } from '@aws-sdk/client-lambda';
import { GetQueueUrlCommand, ListQueuesCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { Webhook } from 'standardwebhooks';
import { eventually } from '../support/api-client.ts';

export const SOURCE_TOPICS = { queue: 'from.queue', topic: 'from.topic' };

/** For an `apiClient`. Emulators are slow, and slower still when polled hard. */
export const until = (check) => eventually(check, { timeoutMs: 120_000, between: () => delay(200) });

/** A type, active, and a merchant of the same name that subscribes to it alone. Answers with the merchant's inbox. */
export async function addPair(bmq, name, { definition, ...merchant } = {}) {
  await bmq.addType(name, definition);
  return bmq.addMerchant(name, { types: [name], ...merchant });
}

/** Waits for a delivery with this status, and answers with the newest. */
export function deliveryOf(bmq, merchantId, status, query = {}) {
  return bmq.until(async () => (await bmq.deliveries(merchantId, { status, ...query }))[0]);
}

export const arrival = (bmq, inbox, count = 1) => bmq.until(() => inbox.accepted[count - 1]);

export const verified = ({ secret }, { body, headers }) => new Webhook(secret).verify(body, headers);

export async function finishJob(bmq, path, body) {
  const { id } = await bmq.ok('POST', path, body);
  return bmq.until(async () => {
    const job = await bmq.ok('GET', `/v1/jobs/${id}`);
    return job.status === 'done' && job;
  });
}

export function putEvent({ clients, busName }, topic, detail) {
  const entry = { EventBusName: busName, Source: 'shop', DetailType: topic, Detail: JSON.stringify(detail) };
  return clients.events.send(new PutEventsCommand({ Entries: [entry] }));
}

export async function urlOfQueue({ clients }, QueueName) {
  return (await clients.sqs.send(new GetQueueUrlCommand({ QueueName }))).QueueUrl;
}

export async function toDeadLetters(bmq, MessageBody) {
  const QueueUrl = await urlOfQueue(bmq, `${bmq.name}-dead-letters`);
  await bmq.clients.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
}

/** The rules, queue URLs and mappings whose names start with `prefix`. */
export async function resourcesOf({ clients, busName }, prefix) {
  const { Rules = [] } = await clients.events.send(new ListRulesCommand({ EventBusName: busName, NamePrefix: prefix }));
  const { QueueUrls = [] } = await clients.sqs.send(new ListQueuesCommand({ QueueNamePrefix: prefix }));
  const { EventSourceMappings = [] } = await clients.lambda.send(
    new ListEventSourceMappingsCommand({ MaxItems: 1000 }),
  );
  const mappings = EventSourceMappings.filter(({ EventSourceArn }) => EventSourceArn.includes(`:${prefix}`));
  return { rules: Rules, queues: QueueUrls, mappings };
}

export const NO_RESOURCES = { rules: [], queues: [], mappings: [] };
