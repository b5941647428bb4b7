import { expect } from 'vitest';
import { addPair, arrival, deliveryOf, finishJob, toDeadLetters, verified } from './steps.ts';

const MERCHANT_PHONE = '+8613800138000';
const ENGINEER_PHONE = '+14155550123';

export const OPERATING = {
  async "a partner gets a store's broadcast through a rollout's rule, until the store is unlinked"(bmq) {
    const vendor = await addPair(bmq, 'vendor');
    await bmq.ok('PUT', '/v1/merchants/store', { partners: ['vendor'] });
    const rollout = '/v1/message-types/vendor/rollout';
    const rollOut = () =>
      bmq.ok('PUT', rollout, {
        definition: { topic: 'vendor', fields: [{ name: 'new', from: 'n' }] },
        merchants: ['vendor'],
      });
    await rollOut();
    await bmq.ok('DELETE', rollout);
    await rollOut();
    await finishJob(bmq, '/v1/broadcasts', { topic: 'vendor', id: 'to-all', data: { n: 1 } });
    await arrival(bmq, vendor, 2);
    expect(vendor.accepted.map((request) => verified(vendor, request))).toContainEqual(
      expect.objectContaining({ merchantId: 'store', data: { new: 1 } }),
    );
    await bmq.until(async () => (await bmq.ok('GET', rollout)).results.next.attempts >= 2);
    await bmq.ok('POST', `${rollout}/promote`);
    await deliveryOf(bmq, 'vendor', 'delivered', { eventId: 'to-all', storeId: 'store' });
    await bmq.ok('PUT', '/v1/merchants/store', {});
    await bmq.publish('vendor', 'store', {}, 'unlinked');
    await bmq.until(async () => (await bmq.events({ merchantId: 'store', outcome: 'no-subscriber' })).length === 1);
  },

  async 'a failing endpoint is texted about, and what died is recovered, replayed and corrected'(bmq) {
    await bmq.ok('PUT', '/v1/settings', { engineerPhones: [ENGINEER_PHONE], alerts: { consecutiveFailures: 3 } });
    const shop = await addPair(bmq, 'down', {
      definition: { delivery: { retryScheduleSeconds: [1] } },
      merchant: { phones: [MERCHANT_PHONE] },
      respond: () => 503,
    });
    await bmq.publishMany('down', 'down', 2);
    for (const phone of [MERCHANT_PHONE, ENGINEER_PHONE]) {
      await bmq.until(async () => (await bmq.sms()).some((sms) => sms.phone === phone && sms.text.includes('down')));
    }
    await bmq.until(async () => (await bmq.deliveries('down', { status: 'dead' })).length === 2);
    await bmq.until(async () => (await bmq.ok('GET', '/v1/diagnostics')).items[0]?.merchantId === 'down');
    const { id } = (await bmq.list('/v1/alerts')).find(({ merchantId }) => merchantId === 'down');
    await bmq.ok('PUT', `/v1/alerts/${id}/mute`, { minutes: 5 });
    await bmq.ok('DELETE', `/v1/alerts/${id}/mute`);
    await bmq.ok('GET', `/v1/alerts/${id}`);
    await bmq.ok('PUT', '/v1/alerts/mute', { minutes: 5 });
    await bmq.ok('DELETE', '/v1/alerts/mute');
    await bmq.ok('POST', '/v1/alerts/test');
    await bmq.until(async () => (await bmq.sms()).some(({ text }) => /test/i.test(text)));

    shop.respond = () => 200;
    const since = new Date(Date.now() - 3_600_000).toISOString();
    expect((await finishJob(bmq, '/v1/merchants/down/recover', { since })).processed).toBe(2);
    await bmq.until(async () => (await bmq.deliveries('down', { status: 'delivered' })).length === 2);
    await bmq.ok('POST', `/v1/merchants/down/deliveries/${shop.accepted[0].id}/replay`);
    expect((await arrival(bmq, shop, 3)).id).toBe(shop.accepted[0].id);

    await deliveryOf(bmq, 'down', 'delivered');
    await bmq.addType('down', { fields: [{ name: 'number', from: 'n' }] });
    await finishJob(bmq, '/v1/jobs', { action: 'reconvert', messageType: 'down' });
    expect((await arrival(bmq, shop, 4)).data).toHaveProperty('number');
  },

  async 'paused messages are held, and then delivered or discarded'(bmq) {
    const shop = await addPair(bmq, 'paused');
    await bmq.ok('PUT', '/v1/merchants/paused/pauses/paused');
    await bmq.publish('paused', 'paused', {}, 'first');
    await deliveryOf(bmq, 'paused', 'held');
    expect(shop.requests).toEqual([]);
    await bmq.ok('DELETE', '/v1/merchants/paused/pauses/paused');
    await deliveryOf(bmq, 'paused', 'delivered');

    await bmq.ok('PUT', '/v1/message-types/paused/pause');
    await bmq.publish('paused', 'paused', {}, 'second');
    await deliveryOf(bmq, 'paused', 'held');
    const { id } = await finishJob(bmq, '/v1/jobs', { action: 'discard', merchantId: 'paused' });
    await bmq.ok('DELETE', '/v1/message-types/paused/pause');
    expect((await bmq.ok('POST', `/v1/jobs/${id}/cancel`)).status).toBe('done');
    expect((await deliveryOf(bmq, 'paused', 'dead')).eventId).toBe('second');
  },

  async 'a rejection and a dead letter are kept, and delivered when replayed'(bmq) {
    const shop = await addPair(bmq, 'strict', { definition: { fields: [{ name: 'id', from: 'id', required: true }] } });
    await bmq.publishMany('strict', 'strict', 2);
    const event = { id: 'lost', source: 'shop', 'detail-type': 'strict', detail: { merchantId: 'strict' } };
    await toDeadLetters(bmq, JSON.stringify(event));
    const rejections = () => bmq.list('/v1/rejections', { messageType: 'strict' });
    const rejection = await bmq.until(async () => (await rejections())[1]);
    const deadLetter = await bmq.until(async () => (await bmq.list('/v1/dead-letters'))[0]);
    expect(await bmq.ok('GET', `/v1/rejections/${rejection.id}`)).toMatchObject({ merchantId: 'strict' });
    expect(await bmq.ok('GET', `/v1/dead-letters/${deadLetter.id}`)).toMatchObject({ eventId: 'lost' });

    await bmq.addType('strict');
    await bmq.ok('POST', `/v1/dead-letters/${deadLetter.id}/replay`);
    await bmq.ok('POST', `/v1/rejections/${rejection.id}/replay`);
    await finishJob(bmq, '/v1/jobs', { action: 'replay-rejections', messageType: 'strict' });
    await arrival(bmq, shop, 3);
    await bmq.until(async () => (await rejections()).length + (await bmq.list('/v1/dead-letters')).length === 0);
  },

  async "an order is found by its number, discarded, and erased with its customer's other events"(bmq) {
    const definition = { referencePaths: ['order', 'buyer'], when: [{ path: 'skip', op: 'exists', value: false }] };
    await addPair(bmq, 'found', { definition });
    await bmq.ok('PUT', '/v1/merchants/found/pauses/*');
    await bmq.publish('found', 'found', { order: 88213, buyer: 'ada', note: 'gift' }, 'held');
    await bmq.publish('found', 'found', { order: 88214, buyer: 'ada', skip: true }, 'filtered');
    await bmq.until(async () => (await bmq.events({ q: 'ada' })).length === 2);
    expect(await bmq.events({ q: 88213 })).toMatchObject([{ id: 'held', merchantId: 'found' }]);
    expect(await bmq.events({ merchantId: 'found', q: 'gift' })).toMatchObject([{ id: 'held' }]);
    expect(await bmq.ok('POST', '/v1/merchants/found/events/held/discard')).toEqual({ discarded: 1 });

    expect((await finishJob(bmq, '/v1/jobs', { action: 'erase', q: 'ada' })).processed).toBe(2);
    expect(await bmq.events({ merchantId: 'found', q: 'ada' })).toEqual([]);
    expect(await bmq.events({ merchantId: 'found' })).toMatchObject([{ id: 'held', erasedAt: expect.any(String) }]);
  },

  async 'an ordered endpoint gets a key in order, and a delayed event comes late unless it is cancelled'(bmq) {
    const shop = await addPair(bmq, 'timed', { endpoint: { ordered: true } });
    const event = (id, timing) => ({ topic: 'timed', merchantId: 'timed', id, data: { id }, ...timing });
    await bmq.ok('POST', '/v1/events/batch', { events: ['a', 'b', 'c'].map((id) => event(id, { orderKey: 7 })) });
    await arrival(bmq, shop, 3);
    const inSeconds = (seconds) => ({ deliverAt: new Date(Date.now() + seconds * 1000).toISOString() });
    await bmq.ok('POST', '/v1/events/batch', {
      events: [event('never', inSeconds(3600)), event('late', inSeconds(2))],
    });
    await bmq.ok('POST', '/v1/merchants/timed/events/never/cancel');
    await arrival(bmq, shop, 4);
    expect(shop.accepted.map(({ data }) => data.id)).toEqual(['a', 'b', 'c', 'late']);
    expect(await deliveryOf(bmq, 'timed', 'dead')).toMatchObject({ eventId: 'never', cancelled: true });
  },

  async 'one endpoint gets events in a batch, and another polls for them'(bmq) {
    const shop = await addPair(bmq, 'bulk', { endpoint: { batch: { maxSize: 3, maxWaitSeconds: 600 } } });
    const path = '/v1/merchants/bulk/endpoints/inside';
    await bmq.ok('PUT', path, { profile: 'poll', messageTypes: ['bulk'] });
    await bmq.publishMany('bulk', 'bulk', 3);
    expect(verified(shop, await arrival(bmq, shop)).items).toHaveLength(3);
    await bmq.until(async () => {
      const { items } = await bmq.ok('POST', `${path}/poll`);
      await bmq.ok('POST', `${path}/ack`, { ids: items.map(({ id }) => id) });
      return (await bmq.deliveries('bulk', { status: 'delivered' })).length === 6;
    });
  },

  async 'a merchant looks after its own endpoint with a key of its own'(bmq) {
    const shop = await addPair(bmq, 'own', { respond: () => 410 });
    const { id, key } = await bmq.ok('POST', '/v1/keys', { role: 'merchant', merchantId: 'own' });
    const own = (method, path, body?) => bmq.ok(method, `/v1/merchants/own${path}`, body, { key });
    await bmq.publish('own', 'own');
    await deliveryOf(bmq, 'own', 'held');

    shop.respond = () => 200;
    const { secret } = await own('POST', '/endpoints/main/rotate-secret');
    await own('POST', '/endpoints/main/test');
    expect(verified({ secret }, shop.accepted[0]).type).toBe('own');
    await own('POST', '/endpoints/main/enable');
    await deliveryOf(bmq, 'own', 'delivered');
    await own('PUT', '/mute', { minutes: 5 });
    await own('DELETE', '/mute');
    expect((await bmq.api('GET', '/v1/settings', undefined, { key })).status).toBe(403);

    const endpoint = { url: shop.url, messageTypes: ['own'] };
    await bmq.ok('POST', '/v1/endpoints/preview', { endpoints: [{ merchantId: 'own', endpointId: 'main', endpoint }] });
    await own('DELETE', '/endpoints/main');
    await bmq.ok('DELETE', `/v1/keys/${id}`);
    await bmq.ok('DELETE', '/v1/merchants/own');
  },
};
