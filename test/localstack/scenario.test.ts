import { CreateTopicCommand, PublishCommand, SubscribeCommand } from '@aws-sdk/client-sns';
import { afterAll, beforeAll } from 'vitest';
import { queueArn } from '../../shared/aws/stack.ts';
import { deployOnSandbox } from '../e2e/on-sandbox.ts';
import { scenario } from '../e2e/scenario.ts';
import { localStackSms, startLocalStack } from '../support/localstack.ts';

let localStack;
let bmq;

// SQS, SNS and EventBridge are LocalStack's. The sandbox supplies DynamoDB, the pollers and the gateway.
beforeAll(async () => {
  localStack = await startLocalStack();
  // A name of its own, since a LocalStack that was already running may hold the resources of an earlier run.
  const stack = { name: `e2e-${Date.now().toString(36)}` };
  const onSandbox = await deployOnSandbox({ external: localStack, stack });
  const { sns } = onSandbox.clients;
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: `${stack.name}-orders` }));
  const Endpoint = queueArn(onSandbox.clients.stack, 'subscribed-queue');
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint }));
  bmq = {
    ...onSandbox,
    sms: () => localStackSms(localStack),
    toSourceTopic: (Message) => sns.send(new PublishCommand({ TopicArn, Message })),
  };
});

afterAll(async () => {
  await bmq?.close();
  await localStack?.stop();
});

scenario(() => bmq);
