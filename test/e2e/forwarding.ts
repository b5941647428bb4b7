import { expect } from 'vitest';
import { arrival, SOURCE_TOPICS } from './steps.ts';

export const FORWARDING = {
  async "an existing queue's and topic's messages arrive as they were written, and what is not JSON is kept"(bmq) {
    const types = Object.values(SOURCE_TOPICS);
    await Promise.all(types.map((name) => bmq.addType(name, { merchantPath: 'shop.id' })));
    const shop = await bmq.addMerchant('4711', { types });
    const text = '{"shop":{"id":4711},"orderId":2412345678901234567,"total":10.50}';
    await Promise.all([bmq.toSourceQueue(text), bmq.toSourceTopic(text), bmq.toSourceQueue('orderId=1')]);

    await arrival(bmq, shop, 2);
    expect(shop.accepted.map(({ body }) => JSON.parse(body).type).sort()).toEqual(types);
    for (const { body } of shop.accepted) expect(body).toContain(`"data":${text}`);
    const rejection = await bmq.until(
      async () => (await bmq.list('/v1/rejections', { messageType: SOURCE_TOPICS.queue }))[0],
    );
    expect(rejection.reason).toMatch(/cannot be read/);
  },
};
