import { expect, it } from 'vitest';
import { useCli } from './support.ts';

const h = useCli();
const apply = (text, ...flags) => h.bmq(['apply', h.file(text), '--json', ...flags]);
const endpoints = () => h.list('/v1/merchants/shop/endpoints');

it('applies and exports endpoints that keep order, take batches and poll', async () => {
  const file = `
messageTypes: [{name: stock, topic: stock}]
merchants:
  - id: shop
    endpoints:
      - {id: bulk, url: "https://127.0.0.1:9/", messageTypes: [stock], ordered: true, batch: {maxSize: 50}}
      - {id: inside, profile: poll, messageTypes: [stock], ordered: false, alertAfterMinutes: 90}
`;
  expect(await apply(file, '--secrets-out', h.path())).toMatchObject({ code: 0, json: { created: 4 } });
  expect(await endpoints()).toMatchObject([
    { ordered: true, batch: { maxSize: 50, maxWaitSeconds: 5 } },
    { profile: 'poll', alertAfterMinutes: 90 },
  ]);
  const { stdout: exported } = await h.bmq(['export']);
  for (const text of [file, exported])
    expect(await apply(text)).toMatchObject({ code: 0, json: { created: 0, updated: 0 } });

  const changed = 'merchants: [{id: shop, endpoints: [{id: bulk, profile: poll}]}]';
  expect(await apply(changed)).toMatchObject({ code: 0, json: { updated: 1 } });
  expect((await endpoints())[0]).toMatchObject({ profile: 'poll', ordered: true });
});

it('imports an endpoint that polls, and keeps what a sheet has no column for', async () => {
  const sheet = 'merchantId,endpointId,profile,messageTypes\nshop,inside,,*\nother,main,Poll,stock\n';
  expect(await h.bmq(['import', h.file(sheet, 'sheet.csv'), '--json'])).toMatchObject({ code: 0 });
  expect((await endpoints())[1]).toMatchObject({ profile: 'poll', alertAfterMinutes: 90, messageTypes: ['*'] });
  expect(await h.ok('GET', '/v1/merchants/other/endpoints/main')).toMatchObject({ profile: 'poll' });
});

it("publishes a file's events of one key in the file's order, and one event with a delay", async () => {
  const shop = await h.addMerchant('ordered', { endpoint: { ordered: true, batch: { maxWaitSeconds: 0 } } });
  const numbers = [...Array(250).keys()];
  const lines = numbers.map((n) => JSON.stringify({ topic: 'stock', merchantId: 'ordered', orderKey: 7, data: { n } }));
  expect((await h.bmq(['publish', h.file(lines.join('\n'), 'events.jsonl')])).code).toBe(0);
  const arrived = () => shop.accepted.flatMap(({ body }) => JSON.parse(body).items.map(({ data }) => data.n));
  await h.until(() => arrived().length === 250);
  expect(arrived()).toEqual(numbers);

  const deliverAt = new Date(h.clock.now() + 3_600_000).toISOString();
  const flags = [
    '--topic',
    'stock',
    '--merchant',
    'ordered',
    '--data',
    '{}',
    '--id',
    'later',
    '--deliver-at',
    deliverAt,
  ];
  expect((await h.bmq(['publish', ...flags])).code).toBe(0);
  expect(await h.until(async () => (await h.deliveries('ordered', { eventId: 'later' }))[0])).toMatchObject({
    deliverAt,
  });
});
