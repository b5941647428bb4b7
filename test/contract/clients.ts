import { randomUUID } from 'node:crypto';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { Lambda } from '@aws-sdk/client-lambda';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';

export const ROLE_ARN = 'arn:aws:iam::000000000000:role/contract';

export const uniqueName = () => `contract-${randomUUID().slice(0, 13)}`;

/** The name of the error with which a call is refused, or "accepted". */
export const outcomeOf = (call) =>
  call.then(
    () => 'accepted',
    (error) => error.name,
  );

/** Real SDK clients, and the few steps that most tests begin with. */
export function connect({ endpoint, dynamoEndpoint = endpoint }) {
  const at = (url) => ({ endpoint: url, maxAttempts: 1 });
  const sqs = new SQS(at(endpoint));
  const events = new EventBridge(at(endpoint));

  async function createQueue(Attributes = {}, name = uniqueName()) {
    const { QueueUrl } = await sqs.createQueue({ QueueName: name, Attributes });
    const attributes = async () => (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes;
    const all = { MaxNumberOfMessages: 10, MessageSystemAttributeNames: ['All'], MessageAttributeNames: ['All'] };
    return {
      name,
      QueueUrl,
      arn: (await attributes()).QueueArn,
      attributes,
      send: (MessageBody, more = {}) => sqs.sendMessage({ QueueUrl, MessageBody, ...more }),
      sendBatch: (entries) =>
        sqs.sendMessageBatch({ QueueUrl, Entries: entries.map((entry, index) => ({ Id: `e${index}`, ...entry })) }),
      receive: async (more = {}) => (await sqs.receiveMessage({ QueueUrl, ...all, ...more })).Messages ?? [],
      async counts() {
        const now = await attributes();
        return {
          visible: Number(now.ApproximateNumberOfMessages),
          inFlight: Number(now.ApproximateNumberOfMessagesNotVisible),
          delayed: Number(now.ApproximateNumberOfMessagesDelayed),
        };
      },
    };
  }

  async function createBus(EventBusName = uniqueName()) {
    await events.createEventBus({ Name: EventBusName });
    const entry = (Detail, more = {}) => ({ EventBusName, Source: 'shop', DetailType: 'order', Detail, ...more });
    const putRule = (Name, pattern = { source: ['shop'] }) =>
      events.putRule({
        EventBusName,
        Name,
        EventPattern: typeof pattern === 'string' ? pattern : JSON.stringify(pattern),
      });
    return {
      EventBusName,
      entry,
      putRule,
      put: (Detail, more = {}) => events.putEvents({ Entries: [entry(Detail, more)] }),
      /** A rule with a new queue as its target. */
      async route(pattern = undefined, target = {}) {
        const queue = await createQueue();
        const { RuleArn } = await putRule(queue.name, pattern);
        const Targets = [{ Id: 'queue', Arn: queue.arn, RoleArn: ROLE_ARN, ...target }];
        await events.putTargets({ EventBusName, Rule: queue.name, Targets });
        return { ...queue, Rule: queue.name, RuleArn };
      },
    };
  }

  return {
    sqs,
    events,
    sns: new SNS(at(endpoint)),
    lambda: new Lambda(at(endpoint)),
    dynamo: new DynamoDB(at(dynamoEndpoint)),
    createQueue,
    createBus,
  };
}
