import { CreateQueueCommand } from '@aws-sdk/client-sqs';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { createCleanupHandler } from '../../functions/cleanup/handler.ts';
import { createControlHandler } from '../../functions/control/handler.ts';
import { localClients } from '../../sandbox/clients.ts';
import { NO_RESOURCES, resourcesOf } from '../e2e/steps.ts';
import { startHarness } from '../support/harness.ts';
import { callTrap } from '../support/sdk-calls.ts';

const IDENTITY = 'bmq on the bus bmq';

let bmq;
let trap;
let onPause;

beforeEach(async () => {
  bmq = await startHarness({ stack: { settleMs: 5000 } });
  trap = callTrap();
  onPause = undefined;
  await bmq.addType('order');
  // As in a destroy, the control function is gone by then.
  bmq.sandbox.aws.addFunction('bmq-control', { timeoutMs: 1000, handler: async () => ({ batchItemFailures: [] }) });
});
afterEach(() => bmq.close());

const resources = (prefix = 'bmq_') => resourcesOf({ clients: bmq.sandbox.runtime, busName: 'bmq' }, prefix);
const createQueue = (QueueName) => bmq.sandbox.runtime.sqs.send(new CreateQueueCommand({ QueueName }));

/** Plays CloudFormation, and answers with what the handler tells it. */
async function request(RequestType, properties = {}) {
  const clients = localClients(bmq.sandbox.aws);
  trap.clients('cleanup', clients);
  const sleep = async (ms) => {
    await bmq.advance(ms);
    await onPause?.();
  };
  const handler = createCleanupHandler({ ...bmq.sandbox.runtime, ...clients, clock: { ...bmq.clock, sleep } });
  const inbox = bmq.receiver.inbox();
  const first = { Identity: IDENTITY, TableName: 'bmq' };
  const ResourceProperties = { ...first, ...properties };
  const event = { RequestType, ResponseURL: inbox.url, RequestId: 'r-1', ResourceProperties };
  const known = RequestType !== 'Create' && { PhysicalResourceId: IDENTITY, OldResourceProperties: first };
  await handler({ ...event, ...known }, { getRemainingTimeInMillis: () => 60_000 });
  expect(inbox.requests[0].headers['content-type']).toBeUndefined();
  return JSON.parse(inbox.requests[0].body);
}

test('creating, updating and a refused move remove nothing, and never change the id', async () => {
  const before = await resources();
  const success = { Status: 'SUCCESS', PhysicalResourceId: IDENTITY, RequestId: 'r-1' };
  expect(await request('Update')).toEqual(success);
  expect((await bmq.ok('GET', '/v1/message-types/order')).status).toBe('active');
  expect(await request('Create')).toEqual(success);
  expect(await request('Update', { Identity: 'bmq on the bus other' })).toEqual({
    ...success,
    Status: 'FAILED',
    Reason: expect.stringContaining('cannot become "bmq on the bus other"'),
  });
  expect(await resources()).toEqual(before);
});

test.each([
  ['Create', {}],
  ['Update', { TableName: 'restored' }],
])('after %s with a table that has types, events are refused until their rules are back', async (type, properties) => {
  const shop = await bmq.addMerchant('shop');
  await request('Delete');
  await request(type, properties);
  await bmq.advance(5000);
  expect((await bmq.api('POST', '/v1/events', { topic: 'order', merchantId: 'shop', data: {} })).status).toBe(409);

  const { aws, runtime } = bmq.sandbox;
  aws.addFunction('bmq-control', { timeoutMs: 60_000, handler: createControlHandler(runtime) });
  // SQS keeps the names of deleted queues for a minute.
  await bmq.advance(120_000);
  await bmq.publish('order', 'shop');
  await bmq.until(() => shop.accepted.length === 1);
});

test("deleting outlasts a busy mapping, catches a queue that appears late, and leaves another stack's", async () => {
  await createQueue('bmq-2_type_order');
  let pauses = 0;
  onPause = () => ++pauses === 4 && createQueue('bmq_type_late');
  trap.around = ({ command }, send) => {
    if (command !== 'DeleteEventSourceMapping' || pauses > 0) return send();
    throw Object.assign(new Error('It is being updated'), { name: 'ResourceInUseException' });
  };
  expect((await request('Delete')).Status).toBe('SUCCESS');
  expect(pauses).toBeGreaterThan(4);
  expect(await resources()).toEqual(NO_RESOURCES);
  expect((await resources('bmq-2_')).queues).toHaveLength(1);
});

test('what cannot be deleted fails the destroy in time, with the cause', async () => {
  trap.around = ({ command }, send) => {
    if (command !== 'DeleteRule') return send();
    throw Object.assign(new Error('Rule has targets'), { name: 'ValidationException' });
  };
  const { Status, Reason } = await request('Delete');
  expect([Status, Reason]).toEqual(['FAILED', expect.stringContaining('ValidationException: Rule has targets')]);
  expect((await resources()).queues).toEqual([]);
});
