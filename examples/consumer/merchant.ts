// A merchant that registers with a sandbox, publishes three orders to itself, prints them and ends.
//   BMQ_URL=http://127.0.0.1:PORT BMQ_KEY=ADMIN_KEY npx tsx examples/consumer/merchant.ts
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createConsumer, idempotent, memoryStore, NeedRetry, nodeListener, webhookReceiver } from 'bmq/consumer';
import { z } from 'zod';

const { BMQ_URL, BMQ_KEY } = process.env;
if (!BMQ_URL || !BMQ_KEY) throw new Error("Set BMQ_URL and BMQ_KEY to the sandbox's address and admin key");
const apiUrl = `${BMQ_URL.replace(/\/$/, '')}/v1`;

const TYPE = 'example.orderPaid';
const merchantId = `example-${randomUUID().slice(0, 8)}`;

async function api(method: string, path: string, json?: string): Promise<Record<string, string>> {
  const headers = { authorization: `Bearer ${BMQ_KEY}`, 'content-type': 'application/json' };
  const response = await fetch(apiUrl + path, { method, headers, body: json });
  if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as Record<string, string>;
}

async function waitUntil(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 60_000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Waited a minute for ${what}`);
    await sleep(200);
  }
}

// As text, because the last id has more digits than a JavaScript number holds.
const orders = [
  '{"orderId":1001,"dish":"noodles"}',
  '{"orderId":1002,"dish":"dumplings"}',
  '{"orderId":9007199254740993,"dish":"tea"}',
];

let received = 0;
let steamerIsBusy = true;
const schema = z.object({ orderId: z.union([z.string(), z.int().transform(String)]), dish: z.string() });
const consumer = createConsumer({ name: 'kitchen' });
consumer.on(TYPE, { schema, mode: idempotent(memoryStore()), localRetries: 0 }, ({ data }) => {
  if (data.dish === 'dumplings' && steamerIsBusy) {
    steamerIsBusy = false;
    console.log(`Asked for order ${data.orderId} again in a second`);
    throw new NeedRetry('The steamer is busy', { afterMs: 1_000 });
  }
  console.log(`Received order ${data.orderId}: ${data.dish}`);
  received++;
});

const server = createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks`;

await api('PUT', `/message-types/${TYPE}`, JSON.stringify({ topic: TYPE }));
await api('PUT', `/merchants/${merchantId}`, JSON.stringify({ name: 'Example kitchen' }));
const endpoint = JSON.stringify({ url, messageTypes: [TYPE] });
const { secret } = await api('PUT', `/merchants/${merchantId}/endpoints/main`, endpoint);
server.on('request', nodeListener(webhookReceiver(consumer, { secret })));
console.log(`Merchant ${merchantId} listens at ${url}`);

await waitUntil('the type to be active', async () => (await api('GET', `/message-types/${TYPE}`)).status === 'active');
for (const data of orders)
  await api('POST', '/events', `{"topic":"${TYPE}","merchantId":"${merchantId}","data":${data}}`);
await waitUntil('the orders', () => received === orders.length);
server.close();
