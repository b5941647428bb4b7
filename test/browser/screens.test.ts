import { beforeAll, expect, it } from 'vitest';
import { barriers, DESKTOP, PHONE } from './browser.ts';
import { consoleSuite } from './suite.ts';

const suite = consoleSuite();
const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';
const ids = {};

beforeAll(async () => {
  const { bmq } = suite;
  await bmq.ok('PUT', '/v1/settings', { engineerPhones: ['+12025550100'] });
  await bmq.addType('order', {
    description: MARKUP,
    example: { note: MARKUP },
    schema: { description: MARKUP },
    when: [{ path: 'n', op: 'gte', value: -1 }],
    fields: [
      { name: 'n', from: 'n', map: { 1: 'one' }, default: 'many' },
      { name: 'size', cases: [{ when: [{ path: 'n', op: 'in', value: [1, 2] }], value: 'small' }] },
      { name: 'lines', from: 'lines', each: [{ name: 'at', from: 'at', type: 'datetime' }] },
    ],
    delivery: { retryScheduleSeconds: [] },
  });
  await bmq.addMerchant('shop', { merchant: { name: MARKUP }, respond: () => ({ status: 500, body: MARKUP }) });
  await bmq.publishMany('order', 'shop', 6);
  await bmq.publish('order', 'shop', { n: 1, lines: MARKUP }, 'unfit');
  await bmq.publish('order', 'shop', { n: -2, note: MARKUP }, MARKUP);
  await bmq.ok('PUT', '/v1/merchants/shop/endpoints/typo', { url: bmq.receiver.inbox().url, messageTypes: ['odrer'] });
  await bmq.ok('PUT', '/v1/merchants/store', { name: MARKUP, partners: ['shop'] });
  await bmq.publish('order', 'store', { n: 1 }, 'event-of-store');
  await bmq.addType('staged');
  await bmq.ok('PUT', '/v1/message-types/staged/rollout', {
    definition: { topic: 'staged', description: MARKUP, audience: ['shop'] },
    merchants: ['shop'],
  });
  const first = (path) => bmq.until(async () => (await bmq.list(path))[0]?.id);
  ids.alert = await first('/v1/alerts');
  ids.delivery = await first('/v1/merchants/shop/deliveries');
  ids.rejection = await first('/v1/rejections');
  await bmq.ok('PUT', '/v1/merchants/shop/pauses/order');
  await bmq.ok('POST', '/v1/jobs', { action: 'recover', dryRun: true });
  await bmq.ok('POST', '/v1/keys', { role: 'publisher', name: MARKUP });
});

/** Each screen's address, its title, and buttons that open more of it. */
const screens = () => [
  ['/', 'Overview'],
  ['/diagnostics', 'Diagnostics'],
  ['/diagnostics/shop/order/main', `${MARKUP} (shop)`, 'Recover'],
  ['/alerts', 'Alerts'],
  [`/alerts/${ids.alert}`, `${MARKUP} (shop): main is failing`],
  ['/types', 'Message types'],
  ['/new-type', 'New message type', 'Publish'],
  ['/types/order', 'order', 'Options', 'Change'],
  ['/types/order/history', 'order'],
  ['/types/staged/rollout', 'staged', 'Change merchants'],
  ['/merchants/shop/catalogue', 'Catalogue'],
  ['/merchants/store', `${MARKUP} (store)`, 'Edit merchant'],
  ['/events/store?id=event-of-store', 'event-of-store'],
  ['/merchants', 'Merchants', 'New merchant', 'Create merchant'],
  ['/merchants/shop', `${MARKUP} (shop)`, 'Edit', 'Rate limit, credentials, headers and more'],
  ['/events', 'Events'],
  ['/search?q=nothing', 'Events with “nothing”'],
  [
    `/search?${new URLSearchParams({ q: MARKUP, merchantId: 'shop' })}`,
    `Events with “${MARKUP}”`,
    'Erase these events',
  ],
  ['/events?merchantId=shop', 'Events', 'Replay unsent'],
  ['/events/shop?id=event-0', 'event-0'],
  [`/events/shop?${new URLSearchParams({ id: MARKUP })}`, MARKUP, 'Replay'],
  ['/deliveries', 'Deliveries'],
  ['/deliveries?merchantId=shop', `Deliveries to ${MARKUP} (shop)`],
  [`/deliveries/shop/${ids.delivery}`, /^event-/],
  ['/rejections', 'Rejections'],
  [`/rejections/${ids.rejection}`, 'Rejection', 'Replay with changes'],
  ['/dead-letters', 'Dead letters'],
  ['/jobs', 'Bulk jobs'],
  ['/settings', 'Settings'],
  ['/keys', 'Keys', 'Revoke'],
  ['/audit', 'Audit log'],
];

it.each([
  ['a desktop, in light', { ...DESKTOP, colorScheme: 'light' }],
  ['a phone, in dark', { ...PHONE, colorScheme: 'dark' }],
])('on %s, every screen loads, fits, keeps markup as text and passes axe', async (_, options) => {
  const { page, named, visit } = await suite.open(options);
  const found = [];
  const inspect = async (path) => {
    found.push(...(await barriers(page)).map((barrier) => `${path}: ${barrier}`));
    expect(await page.locator('img[src=x]').or(page.getByText('This could not be loaded')).count(), path).toBe(0);
  };
  for (const [path, title, ...buttons] of screens()) {
    await visit(path);
    await named('heading', title).and(page.locator('h1')).waitFor();
    await inspect(path);
    for (const name of buttons) await named('button', name).first().click();
    if (buttons.length > 0) await inspect(path);
  }
  expect(found).toEqual([]);
});

it('markup in a reply body stays text', async () => {
  const { named, visit } = await suite.open();
  await visit(`/deliveries/shop/${ids.delivery}`);
  expect(await named('figure', 'Reply').innerText()).toBe(MARKUP);
  expect(await named('figure', 'Reply').locator('*').count()).toBe(0);
});

it('a key in the link leaves the address and the history, and lasts until sign-out', async () => {
  const { page, press, sees } = await suite.open();
  await sees('Needs attention');
  expect(await page.evaluate(() => navigation.entries().map(({ url }) => url))).toEqual([`${suite.bmq.url}/#/`]);
  await page.reload();
  await press('Switch to dark');
  await page.locator('html[data-mantine-color-scheme=dark]').waitFor();
  await press('Sign out');
  await sees('Sign in to bmq');
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(suite.bmq.adminKey);
  expect(await barriers(page)).toEqual([]);
});

it('a wrong, a publisher’s and a revoked key each lead to the sign-in form, with the reason', async () => {
  const { bmq } = suite;
  const [publisher, admin] = await Promise.all(
    ['publisher', 'admin'].map((role) => bmq.ok('POST', '/v1/keys', { role })),
  );
  const { press, type, sees } = await suite.open({ key: 'wrong', expectedStatuses: [401] });
  await sees(/This key is not valid/);
  await type('Key', publisher.key);
  await press('Sign in');
  await sees(/can only publish events/);
  await type('Key', admin.key);
  await press('Sign in');
  await sees('Needs attention');
  await bmq.ok('DELETE', `/v1/keys/${admin.id}`);
  await sees(/may have been revoked/);
});

it('a screen that cannot load says why, and loads on another try', async () => {
  const { page, visit, press, sees } = await suite.open({ expectedStatuses: [502] });
  await page.route('**/v1/keys', (route) => route.fulfill({ status: 502, body: '<h1>Bad gateway</h1>' }));
  await visit('/keys');
  await sees(/answered with HTTP 502/);
  await press('Try again');
  await page.unrouteAll();
  await sees(MARKUP);
});

it('the keyboard alone reaches a screen, opens a dialog and comes back from it', async () => {
  const { page, named, dialog, sees } = await suite.open();
  const hasFocus = (control) => control.evaluate((element) => element === document.activeElement);
  const activate = async (control) => {
    for (let tabs = 0; tabs < 30 && !(await hasFocus(control)); tabs++) await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
  };
  await activate(named('link', 'Keys'));
  await activate(named('button', 'New key'));
  await dialog.locator('input:focus').waitFor();
  await page.keyboard.type('Typed\n');
  await sees(/shown only this once/);
  await dialog.locator(':focus').waitFor();
  await page.keyboard.press('Escape');
  await named('button', 'New key').and(page.locator(':focus')).waitFor();
  await sees('Typed');
});
