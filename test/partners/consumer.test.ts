import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { createConsumer, idempotent, memoryStore, nodeListener, webhookReceiver } from '../../consumer/consumer.ts';
import { SECRET } from '../consumer/support/requests.ts';
import { usePartner } from './support.ts';

const bmq = usePartner();

/** A receiver that takes two messages with the same `order` for one. */
function receiverFor(profile) {
  const handled = [];
  const options = { schema: z.any(), mode: idempotent(memoryStore()), key: ({ order }) => order };
  const consumer = createConsumer({ name: 'erp', now: bmq.clock.now }).on('order', options, (message) =>
    handled.push(message),
  );
  return { handled, receive: webhookReceiver(consumer, { secret: SECRET, profile }) };
}

const SETTINGS = { standard: {}, jddj: { appKey: 'app', token: 'token' } };
const setEndpoint = (url, profile) =>
  bmq.ok('PUT', '/v1/merchants/erp/endpoints/main', {
    url,
    messageTypes: ['*'],
    profile,
    secret: SECRET,
    ...SETTINGS[profile],
  });

it.each(['standard', 'jddj'])('handles order 1 once for each store, with %s', async (profile) => {
  const { handled, receive } = receiverFor(profile);
  const server = createServer(nodeListener(receive));
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await setEndpoint(`http://127.0.0.1:${server.address().port}/`, profile);

  for (const merchantId of ['a', 'b', 'erp', 'a', 'b', 'erp']) {
    await bmq.publish('order', merchantId, { order: 1 });
    await bmq.advance(1500);
  }
  expect(handled.map(({ merchantId }) => merchantId)).toEqual(['a', 'b', 'erp']);
  expect(await bmq.deliveries('erp', { status: 'delivered' })).toHaveLength(6);
});

it.each([
  ['standard', 'a'],
  ['standard', 'erp'],
  ['jddj', 'a'],
  ['jddj', 'erp'],
])(
  'does not handle a %s request for %s again when only its unsigned headers name another store',
  async (profile, id) => {
    await setEndpoint(bmq.erp.url, profile);
    await bmq.publish('order', id, { order: 1 });
    await bmq.settle();
    const [{ path, headers, body }] = bmq.erp.requests;
    const { handled, receive } = receiverFor(profile);
    for (const changed of [{}, { 'bmq-merchant-id': 'b' }, { 'bmq-merchant-id': 'b', 'bmq-partner-id': 'erp' }]) {
      await receive(
        new Request(`http://127.0.0.1${path}`, { method: 'POST', headers: { ...headers, ...changed }, body }),
      );
    }
    expect(handled).toMatchObject([{ merchantId: id }]);
  },
);
