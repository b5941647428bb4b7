import { expect, it } from 'vitest';
import { consoleSuite } from './suite.ts';

const suite = consoleSuite();

const statusesOf = async (merchantId) => (await suite.bmq.deliveries(merchantId)).map(({ status }) => status);
/** As a datetime-local box spells it, in UTC. */
const minuteOf = (time) => new Date(time).toISOString().slice(0, 16);

it('discard and recover take only the event that the list is filtered to, and the pause shows what it holds', async () => {
  const { bmq } = suite;
  await bmq.addType('order');
  await bmq.addMerchant('held', { types: ['order'], merchant: { name: 'Held Goods' } });
  await bmq.ok('PUT', '/v1/merchants/held/pauses/*');
  await bmq.publishMany('order', 'held', 12);
  await bmq.until(async () => (await statusesOf('held')).length === 12);

  const { visit, press, named, dialog, sees } = await suite.open();
  await visit('/deliveries?merchantId=held&status=held&eventId=event-7');
  await sees(/12 messages are held/);
  expect(await named('button', 'Recover').isDisabled()).toBe(true);
  await press('More bulk actions');
  await named('menuitem', 'Discard waiting deliveries').click();
  await sees(/Held Goods \(held\) · event event-7 · only held/, dialog);
  await press('Discard 1', dialog);
  await sees('1 processed', dialog);
  expect(await bmq.deliveries('held', { status: 'dead' })).toMatchObject([{ eventId: 'event-7' }]);

  await bmq.runJob({ action: 'discard', merchantId: 'held' });
  await visit('/deliveries?merchantId=held&eventId=event-3');
  await press('Recover');
  await sees('Skipped 1 that had been discarded or replaced.', dialog);
  await named('checkbox', /discarded or replaced/).check();
  await press('Count', dialog);
  await press('Recover 1', dialog);
  await sees('1 waiting', dialog);
  expect(await bmq.deliveries('held', { status: 'held' })).toMatchObject([{ eventId: 'event-3' }]);

  await visit('/jobs');
  await sees(/Held Goods \(held\) · event event-3 · died until .* · also discarded/);
  await sees('Deployment key');
});

it('a recovery counts what the list shows, to the end of the minute, and says that they failed again', async () => {
  const { bmq } = suite;
  await bmq.addType('late', { delivery: { retryScheduleSeconds: [600] } });
  await bmq.addMerchant('down', { types: ['late'], respond: () => 500 });
  await bmq.advance(61_000 - (bmq.clock.now() % 60_000));
  await bmq.publishMany('late', 'down', 2);
  const published = minuteOf(bmq.clock.now());
  await bmq.advance(120_000);
  await bmq.publish('late', 'down');
  await bmq.until(async () => (await bmq.deliveries('down', { status: 'dead' })).length === 3, 3_600_000);

  const { page, visit, press, type, dialog, sees } = await suite.open({ timezoneId: 'UTC', expectedStatuses: [400] });
  await visit('/deliveries?merchantId=down');
  await type('Published from', published);
  await type('Published until', published);
  await expect.poll(() => page.locator('tbody tr').count(), { timeout: 20_000 }).toBe(2);
  await press('Recover');
  await press('Recover 2', dialog);
  await sees('2 failed again', dialog);
  expect(await dialog.locator('[data-tone=good]').count()).toBe(0);
  await press('Done');

  await visit('/deliveries?merchantId=down&status=dead');
  await type('Died from', '2031-01-01T10:00');
  await type('Died until', '2030-01-01T10:00');
  await sees('This is before the start of the period');
});

it('a change of topic, a rollback to another topic and a deletion say what they affect', async () => {
  const { bmq } = suite;
  await bmq.addType('stock', { fields: [{ name: 'id', from: 'id', required: true }] });
  await bmq.addMerchant('depot', { types: ['stock'], merchant: { name: 'The Depot' } });
  await bmq.ok('PUT', '/v1/merchants/depot/pauses/*');
  await bmq.publish('stock', 'depot', { id: 1 });
  await bmq.publish('stock', 'depot', {});
  const versionOf = async () => (await bmq.ok('GET', '/v1/message-types/stock')).version;

  const { visit, press, type, named, dialog, sees, choose } = await suite.open({ expectedStatuses: [404] });
  await visit('/types/stock');
  await type('Topic', 'stock.v2');
  await press('Publish');
  await sees(/changes from stock to stock\.v2.*No other type takes stock,/, dialog);
  expect(await versionOf()).toBe(1);
  await press('Change topic and publish');
  await sees('Version 2 is published');

  await named('tab', 'History').click();
  await press('Roll back to this');
  await sees(/changes from stock\.v2 to stock,/, dialog);
  expect(await versionOf()).toBe(2);
  await named('button', 'Roll back', dialog).dblclick();
  await sees(/Rolled back to version 1 by Deployment key/);
  expect(await versionOf()).toBe(3);

  await press('More for this type');
  await named('menuitem', 'Delete message type').click();
  for (const text of [
    /1 merchant subscribes to it: The Depot \(depot\)/,
    /1 delivery is waiting/,
    /1 rejection is open/,
  ]) {
    await sees(text, dialog);
  }
  await press('Delete message type', dialog);
  await sees('The type is deleted.');
  await bmq.until(async () => (await bmq.api('GET', '/v1/message-types/stock')).status === 404);
  await visit('/deliveries?merchantId=depot');
  await sees('stock → main');
  await choose('Message type', 'stock');
});

it("an endpoint's form warns of a new format and of a type that does not exist, and hidden boxes block nothing", async () => {
  const { bmq } = suite;
  await bmq.addType('order.paid');
  const { secret } = await bmq.addMerchant('forms', { types: ['order.paid'] });
  const { visit, press, type, named, dialog, sees, choose } = await suite.open();
  await visit('/merchants/forms');
  await press('Edit');
  await type('Message types', 'order.p', dialog);
  await dialog.getByLabel('URL').click();
  await press('Save', dialog);
  await sees(/There is no message type "order.p"/, dialog);

  await choose('Format', 'JDDJ', dialog);
  await sees(/replaces this endpoint’s secret at once/, dialog);
  await named('button', 'Replace credentials and save').waitFor();
  await type('Secret', 'not a standard secret', dialog);
  await choose('Format', 'Standard Webhooks', dialog);
  await named('checkbox', 'Receives all message types').check();
  await press('Save', dialog);
  await sees('All message types');
  expect(await bmq.ok('GET', '/v1/merchants/forms/endpoints/main/secret')).toEqual({ secret });
});
