import { expect } from 'vitest';
import { addPair, arrival, deliveryOf, putEvent, verified } from './steps.ts';

export const DELIVERING = {
  async 'a slow endpoint moves to the degraded lane'(bmq) {
    const definition = { degradation: { slowMs: 100 } };
    const shop = await addPair(bmq, 'slow', { definition, respond: () => ({ afterMs: 400 }) });
    await bmq.publishMany('slow', 'slow', 5);
    await bmq.until(async () => (await bmq.list('/v1/degraded')).some(({ merchantId }) => merchantId === 'slow'));

    let published = 0;
    await bmq.until(async () => {
      const eventId = await bmq.publish('slow', 'slow', {}, `late-${published++}`);
      return (await deliveryOf(bmq, 'slow', 'delivered', { eventId })).attempts[0].lane === 'degraded';
    });
    expect(shop.accepted).toHaveLength(5 + published);
    await bmq.ok('PUT', '/v1/merchants/slow/degradation/slow', { degraded: true });
    await bmq.ok('DELETE', '/v1/merchants/slow/degradation/slow');
  },

  async 'an event arrives once, converted, signed and with its numbers intact'(bmq) {
    const definition = {
      topic: 'order.created',
      fields: [
        { name: 'billId', from: 'order.id' },
        { name: 'total', from: 'order.total' },
        { name: 'shop', from: 'order.shop' },
      ],
    };
    const shop = await addPair(bmq, 'order', { definition });
    const data = '{"order":{"id":2412345678901234567,"total":10.50,"shop":"面馆 🍜"}}';
    const event = `{"topic":"order.created","merchantId":"order","id":"o-1","data":${data}}`;
    await bmq.ok('POST', '/v1/events', event);
    const request = await arrival(bmq, shop);
    expect(verified(shop, request).type).toBe('order');
    expect(request.body).toContain('"data":{"billId":2412345678901234567,"total":10.50,"shop":"面馆 🍜"}');

    await bmq.ok('POST', '/v1/events', event);
    await putEvent(bmq, 'order.created', { merchantId: 'order', order: { id: 2 } });
    await arrival(bmq, shop, 2);
    expect(shop.requests.map(({ data }) => data.billId === 2)).toEqual([false, true]);
    expect((await bmq.ok('POST', '/v1/message-types/preview', { definition, data: {} })).matches).toBe(true);
  },

  async 'a failed call is tried again from the retry lane, under the same id'(bmq) {
    const shop = await addPair(bmq, 'flaky', {
      definition: { delivery: { retryScheduleSeconds: [1, 1] } },
      endpoint: { rateLimitPerSecond: 50 },
    });
    shop.respond = () => (shop.requests.length === 1 ? 500 : 200);
    await bmq.publish('flaky', 'flaky');
    const { id, attempts } = await deliveryOf(bmq, 'flaky', 'delivered');
    expect(attempts).toMatchObject([
      { lane: 'regular', httpStatus: 500 },
      { lane: 'retry', httpStatus: 200 },
    ]);
    expect(shop.requests.map((request) => request.id)).toEqual([id, id]);
  },

  async 'the API refuses a caller without the key, and serves its description to anyone'(bmq) {
    for (const key of [null, '', 'wrong']) {
      expect((await bmq.api('GET', '/v1/merchants', undefined, { key })).status).toBe(401);
    }
    expect((await bmq.api('GET', '/healthz', undefined, { key: null })).status).toBe(200);
    expect((await bmq.ok('GET', '/openapi.json', undefined, { key: null })).paths).toHaveProperty(['/v1/events']);
  },
};
