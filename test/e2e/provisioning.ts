import { setTimeout as delay } from 'node:timers/promises';
import { GetQueueAttributesCommand, SetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { addPair, arrival, deliveryOf, NO_RESOURCES, resourcesOf } from './steps.ts';

export const PROVISIONING = {
  async 'a type gets its rule, queues and mappings, which follow its changes and go when it is deleted'(bmq) {
    await bmq.addType('brief');
    const resources = () => resourcesOf(bmq, `${bmq.name}_type_brief_`);
    const { rules, queues, mappings } = await resources();
    expect([rules.length, queues.length, mappings.length]).toEqual([1, 3, 3]);

    await bmq.addType('brief', { delivery: { concurrency: { regular: 7 } } });
    await bmq.until(async () =>
      (await resources()).mappings.some((each) => each.ScalingConfig.MaximumConcurrency === 7),
    );
    await bmq.ok('POST', '/v1/message-types/brief/rollback', { version: 1 });

    await bmq.ok('DELETE', '/v1/message-types/brief');
    await bmq.until(async () => (await bmq.api('GET', '/v1/message-types/brief')).status === 404);
    expect(await resources()).toEqual(NO_RESOURCES);
  },

  async 'a key account is served from a lane of its own'(bmq) {
    const shop = await addPair(bmq, 'chain', { merchant: { tier: 'key' } });
    await bmq.until(async () => (await bmq.ok('GET', '/v1/merchants/chain')).channel === 'active');
    await bmq.until(async () => {
      const { rules } = await resourcesOf(bmq, `${bmq.name}_type_chain_`);
      return rules[0].EventPattern.includes('anything-but');
    });
    await bmq.publish('chain', 'chain');
    expect((await deliveryOf(bmq, 'chain', 'delivered')).attempts).toMatchObject([{ lane: 'dedicated' }]);

    const other = await bmq.addMerchant('corner-shop', { types: ['chain'] });
    await bmq.publish('chain', 'corner-shop');
    await arrival(bmq, other);
    expect(shop.requests).toHaveLength(1);
  },

  async "a tick undoes a change to a queue's settings"(bmq) {
    await bmq.addType('drift');
    const [QueueUrl] = (await resourcesOf(bmq, `${bmq.name}_type_drift_`)).queues;
    const { sqs } = bmq.clients;
    await sqs.send(new SetQueueAttributesCommand({ QueueUrl, Attributes: { MessageRetentionPeriod: '600' } }));
    await bmq.until(async () => {
      await bmq.tick();
      await delay(2000);
      const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
      return Attributes.MessageRetentionPeriod === String(14 * 86_400);
    });
  },
};
