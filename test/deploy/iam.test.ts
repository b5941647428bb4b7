import { randomBytes } from 'node:crypto';
import { DeleteItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CreateQueueCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { adminKeyReader } from '../../functions/api/admin-key.ts';
import { createCleanupHandler } from '../../functions/cleanup/handler.ts';
import { arnOf } from '../../sandbox/aws/account.ts';
import { localClients } from '../../sandbox/clients.ts';
import { dataKey } from '../../shared/aws/encryption/data-key.ts';
import { ADMIN_KEY_SECRET_ENVIRONMENT_NAME } from '../../shared/aws/stack.ts';
import { deployOnSandbox, SOURCES } from '../e2e/on-sandbox.ts';
import { scenario } from '../e2e/scenario.ts';
import { addPair, arrival, deliveryOf, toDeadLetters } from '../e2e/steps.ts';
import { allows, grantsOf, policiesOf } from '../infra/policies.ts';
import { resolved } from '../infra/resolve.ts';
import { addBmq, newStack, resourcesIn, templateOf } from '../infra/synthesize.ts';
import { interceptCalls } from '../support/sdk-calls.ts';
import { needsOf, needsOfTemplate } from './needs.ts';

const stack = newStack();
const sources = Object.entries(SOURCES).map(([name, { topic }]) => ({
  topic,
  sqsQueue: Queue.fromQueueArn(stack, name, arnOf('sqs', name)),
}));
addBmq(stack, { name: 'bmq', sources });
const template = resolved(templateOf(stack), 'bmq');
const policies = policiesOf(template);

/** Text that does not compress. */
const noise = (length) => randomBytes(length).toString('base64').slice(0, length);

const calls = [];
const fetched = vi.spyOn(globalThis, 'fetch');
let refuseOnce;
let bmq;

const record = (fn, clients) =>
  interceptCalls(clients, async (call, send) => {
    if (refuseOnce?.({ ...call, fn })) {
      refuseOnce = undefined;
      throw new Error('A passing fault');
    }
    const recorded = { ...call, fn };
    calls.push(recorded);
    recorded.output = await send();
    return recorded.output;
  });

beforeAll(async () => {
  bmq = await deployOnSandbox({ instrument: { clients: record } });
});
afterAll(() => bmq.close());

scenario(() => bmq);

describe('paths that the scenario leaves out', () => {
  test('a message comes back soon after a fault of the worker', async () => {
    const shop = await addPair(bmq, 'fault');
    refuseOnce = ({ fn, command }) => fn === 'deliver' && command === 'PutItem';
    await bmq.publish('fault', 'fault');
    await arrival(bmq, shop);
    expect(refuseOnce).toBeUndefined();
  });

  test('a rate limit counts its calls', async () => {
    const shop = await addPair(bmq, 'limited', { endpoint: { rateLimitPerSecond: 5 } });
    await bmq.publish('limited', 'limited');
    await arrival(bmq, shop);
    expect(calls.some(({ input }) => input.Key?.pk.S.startsWith('calls#'))).toBe(true);
  });

  test('a delivery and a dead letter that take several items are stored', async () => {
    const shop = await addPair(bmq, 'large', { definition: { fields: [{ name: 'copy', from: 'noise' }] } });
    await bmq.publish('large', 'large', { noise: noise(250_000) });
    await bmq.ok('POST', `/v1/merchants/large/deliveries/${(await deliveryOf(bmq, 'large', 'delivered')).id}/replay`);
    await arrival(bmq, shop, 2);

    await toDeadLetters(bmq, noise(500_000));
    await bmq.until(async () => (await bmq.list('/v1/dead-letters')).length > 0);
  });

  test('the forwarder keeps a message that is too large for the bus', async () => {
    await bmq.toSourceQueue(JSON.stringify({ noise: noise(800_000) }));
    await bmq.until(async () => (await bmq.list('/v1/rejections')).some(({ reason }) => /1 MiB/.test(reason)));
  });

  test('the forwarder keeps a message that it gets twice as one rejection', async () => {
    const text = JSON.stringify({ noise: noise(800_000) });
    const before = (await bmq.list('/v1/rejections')).length;
    const reads = () => calls.some(({ fn, command }) => fn === 'forward' && command === 'GetItem');
    await bmq.toSourceTopic(text, 'twice');
    await bmq.until(async () => (await bmq.list('/v1/rejections')).length > before);
    await bmq.toSourceTopic(text, 'twice');
    await bmq.until(reads);
    expect(await bmq.list('/v1/rejections')).toHaveLength(before + 1);
  });

  test('every route of the API has been called', async () => {
    const { paths } = await bmq.ok('GET', '/openapi.json');
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => ({ method: method.toUpperCase(), path })),
    );
    const [{ id: deliveryId, eventId }] = await bmq.deliveries('down');
    await bmq.ok('POST', `/v1/merchants/down/events/${eventId}/replay`);
    for (const list of ['/v1/rejections', '/v1/dead-letters']) {
      await bmq.ok('DELETE', `${list}/${(await bmq.list(list))[0].id}`);
    }
    const values = { merchantId: 'down', name: 'down', endpointId: 'main', deliveryId, eventId };
    for (const { method, path } of operations) {
      const filled = path.replaceAll(/\{(\w+)\}/g, (parameter, name) => values[name] ?? parameter);
      if (method === 'GET' && !filled.includes('{') && !filled.endsWith('/rollout'))
        await bmq.ok('GET', filled === '/v1/events' ? `${filled}?outcome=routed` : filled);
    }

    const wasCalled = ({ method, path }) => {
      const pattern = new RegExp(`^${bmq.url}${path.replaceAll(/\{\w+\}/g, '[^/]+')}(\\?|$)`);
      return fetched.mock.calls.some(([url, options]) => options?.method === method && pattern.test(url));
    };
    expect(operations.filter((operation) => !wasCalled(operation))).toEqual([]);
  });

  test('the API reads the admin key from the secret that the template names', async () => {
    const { Variables } = resourcesIn(template, 'AWS::Lambda::Function').find(
      ({ Properties }) => Properties.FunctionName === 'bmq-api',
    ).Properties.Environment;
    // The sandbox has no Secrets Manager.
    const secrets = new SecretsManagerClient({});
    interceptCalls({ secrets }, (call) => {
      calls.push({ ...call, fn: 'api' });
      return { SecretString: 'key' };
    });
    expect(await adminKeyReader(secrets, Variables[ADMIN_KEY_SECRET_ENVIRONMENT_NAME], Date)()).toBe('key');
  });

  test.each(['api', 'control', 'deliver'])('%s is the first to need the data key, or finds it there', async (fn) => {
    const { aws, runtime } = bmq.sandbox;
    const TableName = runtime.stack.tableName;
    const Key = { pk: { S: 'data-key' }, sk: { S: '-' } };
    const { Attributes: Item } = await runtime.dynamo.send(
      new DeleteItemCommand({ TableName, Key, ReturnValues: 'ALL_OLD' }),
    );
    const fingerprints = [];
    for (const clients of [localClients(aws), localClients(aws)]) {
      record(fn, clients);
      fingerprints.push((await dataKey({ ...runtime, ...clients })).fingerprint('value'));
    }
    await runtime.dynamo.send(new PutItemCommand({ TableName, Item }));
    expect(fingerprints[0]).toBe(fingerprints[1]);
  });

  test('the cleanup runs', async () => {
    // The catalog of a type that has changed its topic takes one more kind of read.
    await bmq.addType('fault', { topic: 'moved' });
    const { aws, runtime } = bmq.sandbox;
    // As in a destroy, the control function is gone by then.
    aws.addFunction('bmq-control', { timeoutMs: 1000, handler: async () => ({ batchItemFailures: [] }) });
    const { QueueUrl } = await runtime.sqs.send(new CreateQueueCommand({ QueueName: 'bmq_type_unread_regular' }));
    const MessageBody = JSON.stringify({ 'detail-type': 'large', detail: { noise: noise(500_000) } });
    await runtime.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
    const clients = localClients(aws);
    // The sandbox cannot invoke a function directly.
    const invocations = [];
    const invoke = (call) => calls.push({ ...call, fn: 'cleanup' }) && invocations.push(JSON.parse(call.input.Payload));
    record('cleanup', clients);
    interceptCalls(clients, (call, send) => (call.command === 'Invoke' ? { count: invoke(call) } : send()));
    const handler = createCleanupHandler({ ...runtime, ...clients });
    const context = (ms) => ({
      invokedFunctionArn: arnOf('lambda', 'function:bmq-cleanup'),
      getRemainingTimeInMillis: () => ms,
    });
    const inbox = bmq.receiver.inbox();
    const request = { ResponseURL: inbox.url, ResourceProperties: { Identity: 'bmq', TableName: 'bmq' } };
    await handler({ ...request, RequestType: 'Create' }, context(900_000));
    await handler({ ...request, RequestType: 'Delete' }, context(0));
    await handler(invocations[0], context(900_000));
    expect(inbox.requests.map(({ body }) => JSON.parse(body).Status)).toEqual(['SUCCESS', 'SUCCESS']);
  });
});

describe('the synthesized policies', () => {
  let needs;
  const refused = (who, statements) => needs.filter((need) => need.who === who && !allows(statements, need));

  beforeAll(() => {
    // Only a mapping's answer tells whose it is, and a call that was refused has none.
    const known = calls.filter(({ command, output }) => output || !command.endsWith('EventSourceMapping'));
    const all = [...known.flatMap(needsOf), ...needsOfTemplate(template)];
    needs = [...new Map(all.map((need) => [JSON.stringify(need), need])).values()];
  });

  test('allow every call, and all that follows from it', () => {
    expect(new Set(needs.map(({ who }) => who))).toEqual(new Set(Object.keys(policies)));
    expect(Object.entries(policies).flatMap(([who, statements]) => refused(who, statements))).toEqual([]);
  });

  test.each(['api', 'cleanup', 'control', 'deliver', 'forward', 'target'])(
    'give %s no action that it could do without',
    (who) => {
      const spare = grantsOf(policies[who]).filter(({ without }) => refused(who, without).length === 0);
      expect(spare.map(({ action }) => action)).toEqual([]);
    },
  );

  test("allow none of these calls on another stack's resources", () => {
    const foreign = (text) => text.replace(/(^|[:/])bmq(?=[-_/]|$)/g, '$1bmq-2');
    const elsewhere = needs
      .map((need) =>
        JSON.parse(JSON.stringify(need), (_, value) => (typeof value === 'string' ? foreign(value) : value)),
      )
      .filter((need, index) => JSON.stringify(need) !== JSON.stringify(needs[index]));
    expect(elsewhere.length).toBeGreaterThan(100);
    expect(elsewhere.filter((need) => allows(policies[need.who], need))).toEqual([]);
  });
});
