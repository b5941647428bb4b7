import { createHmac } from 'node:crypto';
import { beforeAll, expect, it } from 'vitest';
import { AUTHORITY, useCertificates } from '../support/certificates.ts';
import { barriers, PHONE } from './browser.ts';
import { consoleSuite } from './suite.ts';

const suite = consoleSuite();
const { issue } = useCertificates();
const keyOf = async (merchantId) => (await suite.bmq.ok('POST', '/v1/keys', { role: 'merchant', merchantId })).key;
let erp;

/** Leaves the box without choosing from its list. */
async function addTags({ page, named }, label, text) {
  await named('combobox', label).fill(text);
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
}

beforeAll(async () => {
  const { bmq } = suite;
  await bmq.addType('order.paid', {
    description: 'An order was paid',
    example: { city: 'Beijing' },
    schema: { type: 'object' },
  });
  await bmq.addType('order.secret', { audience: [] });
  erp = await bmq.addMerchant('erp', { merchant: { name: 'Lantern ERP' } });
  await bmq.ok('PUT', '/v1/merchants/a', { name: 'Store A' });
  await bmq.ok('PUT', '/v1/merchants/b', { partners: ['erp'] });
});

it('links a store after a typo, follows its event into the partner’s log, and unlinks it', async () => {
  const { bmq } = suite;
  const user = await suite.open({ expectedStatuses: [422] });
  const { page, named, visit, press, follow, type, sees, dialog } = user;
  await visit('/merchants/a');
  await press('Edit merchant');
  await addTags(user, 'Partners', 'epr');
  await press('Save');
  await sees(/There is no merchant "epr"/, dialog);
  await named('combobox', 'Partners').press('Backspace');
  await named('combobox', 'Partners').fill('lantern');
  await named('option', 'Lantern ERP (erp)').click();
  await page.keyboard.press('Tab');
  await press('Save');
  await follow('Lantern ERP (erp)');
  await sees(/also gets the events of 2 stores/);

  await bmq.ok('PUT', '/v1/merchants/erp/pauses/*');
  for (const store of ['a', 'b']) await bmq.publish('order.paid', store, { city: store }, 'e1');
  await bmq.settle();
  await visit('/events/a?id=e1');
  await press('Discard');
  await sees(/to main of erp, will not be sent/, dialog);
  await press('Discard', dialog);
  await sees('Discarded 1 delivery.');
  await bmq.ok('DELETE', '/v1/merchants/erp/pauses/*');
  await follow(/Delivery to main of the partner Lantern ERP/);
  await sees('Store A (a)');
  await follow('Open the event');
  await press('Replay');
  await press('Replay', dialog);
  await bmq.until(() => erp.accepted.length === 2);
  await sees(/HTTP 200/);

  await visit('/merchants/a');
  await press('Edit merchant');
  await type('Name', 'Store A, renamed');
  await press('Save');
  await named('heading', 'Store A, renamed (a)').waitFor();
  expect((await bmq.ok('GET', '/v1/merchants/a')).partners).toEqual(['erp']);
  await press('Edit merchant');
  await named('combobox', 'Partners').press('Backspace');
  await page.keyboard.press('Tab');
  await press('Unlink and save');
  await bmq.until(async () => (await bmq.ok('GET', '/v1/merchants/a')).partners.length === 0);
});

it('shows a partner its stores’ deliveries and its catalogue, on a phone', async () => {
  const { page, named, visit, press, type, sees } = await suite.open({ key: await keyOf('erp'), ...PHONE });
  await visit('/deliveries');
  await press('Filter');
  await type('Store', 'b');
  await expect.poll(() => named('link', 'e1').count()).toBe(1);
  await visit('/events/erp?id=e1');
  await expect.poll(() => named('heading', 'order.paid').count()).toBe(2);

  await visit('/catalogue');
  await sees('An order was paid');
  expect(await page.getByText('order.secret').count()).toBe(0);
  expect(await barriers(page)).toEqual([]);
  await press('Send a test to main');
  await sees(/^Delivered/);
  expect(erp.requests.at(-1).data).toEqual({ city: 'Beijing' });
});

it('lets a merchant set up a prefix, a filter, its own signature and a password, and keeps them on the next save', async () => {
  const { bmq } = suite;
  await bmq.ok('PUT', '/v1/merchants/own', {});
  const inbox = bmq.receiver.inbox();
  const user = await suite.open({ key: await keyOf('own'), expectedStatuses: [400] });
  const { page, named, press, type, choose, sees, dialog } = user;
  await press('New endpoint');
  await type('Id', 'main');
  await type('URL', inbox.url);
  await named('checkbox', 'Receives all message types').uncheck();
  await addTags(user, 'Message types', 'order.*');
  await press('Add a condition');
  await type('Path', 'city');
  await page.keyboard.press('Tab');
  await choose('Format', 'Custom');
  await type('Signature header', 'X-Sig');
  await type('Signed text', '{merchantID}.{body}');
  await type('Secret', 'shared secret');
  await press('Rate limit, credentials, headers and more');
  await choose('Authentication', 'User name and password');
  await type('User name', 'bmq');
  await type('Password', 'hunter2');
  await press('Create endpoint');
  await sees('Fill this in', dialog);
  await type('Value', 'Beijing');
  await press('Create endpoint');
  await sees(/\{merchantID\} is no placeholder here.*\{merchantId\}/, dialog);
  expect(await barriers(page)).toEqual([]);
  await type('Signed text', '{body}');
  await press('Create endpoint');
  await sees('city is Beijing');

  await press('Edit');
  await type('Most requests a second', '50');
  await press('Save');
  await sees('50 a second');
  for (const city of ['Wuhan', 'Beijing']) await bmq.publish('order.paid', 'own', { city });
  await bmq.settle();
  const signature = createHmac('sha256', 'shared secret').update('{"city":"Beijing"}').digest('hex');
  expect(inbox.requests).toMatchObject([
    { headers: { 'x-sig': signature, authorization: `Basic ${btoa('bmq:hunter2')}` } },
  ]);

  await press('Edit');
  await type('URL', 'https://127.0.0.1:9/');
  await named('checkbox', /client certificate/).check();
  issue('authority', undefined, AUTHORITY);
  const { cert, key } = issue('own', 'authority');
  await type('Client certificate', cert.slice(0, 100));
  await type('Private key', key);
  await press('Save');
  await sees(/cut off/, dialog);
  await sees('Give it again for the new host', dialog);
  await type('Client certificate', cert);
  await type('Password', 'hunter3');
  await press('Save');
  await sees(/^CN=own, until/);
  await sees(/client certificate is valid only until/);
  expect(await page.content()).not.toContain('hunter');
});

it('rolls a rule out with the preview as its example, ends it, tries again and promotes it', async () => {
  const { bmq } = suite;
  await bmq.addType('staged', { fields: [{ name: 'old', from: 'n' }] });
  const pilot = await bmq.addMerchant('pilot', { types: ['staged'], respond: () => 422 });
  const user = await suite.open({ expectedStatuses: [404, 422] });
  const { page, named, visit, press, type, sees, dialog } = user;
  await visit('/types/staged');
  await type('Sample data', '{"n": 10.50}');
  await type('Field name', 'new');
  await press('Use the preview as the example');
  await press('Roll out');
  await sees(/Field new: a copy of n/, dialog);
  await addTags(user, 'Merchants', 'pilot nobody');
  await press('Start the rollout');
  await sees(/There is no merchant "nobody"/, dialog);
  await named('combobox', 'Merchants').press('Backspace');
  await page.keyboard.press('Tab');
  await press('Start the rollout');
  await sees('Side by side');
  await bmq.publish('staged', 'pilot', { n: 1 });
  await named('row', /The new rule.*100\.0%/).waitFor();
  expect(pilot.requests[0].data).toEqual({ new: 1 });

  await press('End');
  await press('End rollout');
  await sees('Unpublished changes');
  await press('Roll out');
  await addTags(user, 'Merchants', 'pilot');
  await press('Start the rollout');
  await press('Promote');
  await press('Promote', dialog);
  await sees('No rollout');
  expect((await bmq.api('GET', '/v1/message-types/staged')).text).toMatch(/"example":\{"new":10.50\}.*"version":2/);
});

it('limits a type to an audience, and says which ids match nobody', async () => {
  const user = await suite.open({ expectedStatuses: [400] });
  const { visit, press, type, sees } = user;
  await visit('/types/order.secret');
  await sees('With nobody chosen, nobody gets this type.');
  await addTags(user, 'Audience', 'erp; pilto');
  await type('Example', '[1]');
  await type('JSON Schema', '{"type": "object"}');
  await press('Publish');
  await sees(/does not fit the schema/);
  await type('Example', '{}');
  await press('Publish');
  await sees(/names 1 merchant that does not exist: pilto/);
});

it('broadcasts once, also when the first answer is lost', async () => {
  const { bmq } = suite;
  const { named, visit, press, type, sees, intercept, dialog } = await suite.open({ expectedStatuses: [0] });
  await visit('/types/order.paid');
  await press('More for this type');
  await named('menuitem', 'Broadcast to all merchants').click();
  await type('Data', '{"city": "everywhere"}');
  await named('checkbox', 'Send this to every merchant').check();
  await intercept('POST', '/v1/broadcasts');
  await press('Broadcast');
  await sees(/did not answer/, dialog);
  await press('Broadcast');
  await sees('Finished', dialog);
  await bmq.advance(3000);
  const got = erp.requests.filter(({ data }) => data.city === 'everywhere');
  expect(got.map(({ headers }) => headers['bmq-merchant-id']).sort()).toEqual(['b', 'erp']);
});
