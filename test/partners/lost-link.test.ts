import { expect, it } from 'vitest';
import { useEvents } from '../events/support.ts';

const bmq = useEvents({ ticks: true });

it("shows a delivery in its store's log although both the worker and the unlinking job failed to write its link", async () => {
  await bmq.addType('order');
  await bmq.addMerchant('erp');
  await bmq.ok('PUT', '/v1/merchants/store', { partners: ['erp'] });
  await bmq.ok('PUT', '/v1/merchants/erp/pauses/*');
  let jobHasFailed = false;
  bmq.trap.around = (call, send) => {
    const writesLink = /Write|Put/.test(call.command) && JSON.stringify(call.input).includes('"via_');
    if (!writesLink || (call.fn === 'control' && jobHasFailed)) return send();
    jobHasFailed ||= call.fn === 'control';
    throw new Error('injected');
  };
  await bmq.publish('order', 'store', {}, 'e1');
  await bmq.settle();
  await bmq.ok('PUT', '/v1/merchants/store', {});
  await bmq.advance(300_000);

  const [{ id, status }] = await bmq.deliveries('erp');
  expect([jobHasFailed, status]).toEqual([true, 'dead']);
  expect(await bmq.events({ merchantId: 'store' })).toMatchObject([{ outcomes: [{ deliveries: [{ id }] }] }]);
});
