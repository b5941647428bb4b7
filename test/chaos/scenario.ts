import { startHarness } from '../support/harness.ts';
import { createFaults } from './faults.ts';
import { createLedger } from './ledger.ts';
import { seeded } from './random.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

// The longest timeout, so that a busy machine cannot make a duplicate that no injected fault explains.
const delivery = { timeoutMs: 15_000, retryScheduleSeconds: [5, 30, 120, 600, 3600] };
const numbered = (...more) => [{ name: 'n', from: 'n' }, ...more];
const TYPES = {
  order: { delivery, fields: numbered() },
  nested: { delivery, merchantPath: 'store.id', idPath: 'id' },
  once: { delivery: { ...delivery, guarantee: 'at-most-once' } },
  passing: { delivery },
  strict: { delivery, fields: numbered({ name: 'note', from: 'note', required: true }) },
};

/** Publishes `events` while faults strike and an operator meddles, then lets everything recover, and reads the ledger. */
export async function runChaos({ seed, events, rounds = 18 }) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const faults = createFaults(seeded(`${seed} faults`));
  const bmq = await startHarness({
    faults: faults.aws,
    instrument: faults.instrument,
    random,
    stack: { settleMs: 30_000 },
  });
  try {
    await Promise.all(
      Object.entries(TYPES).map(([name, type]) => bmq.ok('PUT', `/v1/message-types/${name}`, { topic: name, ...type })),
    );
    const shops = await addShops(bmq, random);
    await bmq.advance(5000);
    const ledger = createLedger(bmq, shops);
    const meddle = meddler(bmq, shops, pick);

    faults.turn('on');
    for (let round = 0, n = 0; round < rounds; round++) {
      const count = Math.ceil((events - ledger.acceptedCount()) / (rounds - round));
      const goal = ledger.acceptedCount() + count;
      while (ledger.acceptedCount() < goal) {
        const batch = Array.from({ length: Math.min(goal - ledger.acceptedCount(), 100) }, () => ({
          shop: pick(shops),
          type: pick(Object.keys(TYPES)),
          n: n++,
        }));
        await Promise.all([publish(bmq, ledger, batch), meddle()]);
      }
      await bmq.advance(1000 + random() * 15_000);
      shops[0].down = round >= rounds / 3 && round < (2 * rounds) / 3;
      if (round === rounds / 2) for (let hours = 0; hours < 24; hours += 4) await bmq.leap(4 * HOUR_MS);
    }

    faults.turn('off');
    await windDown(bmq);
    const unaccounted = await ledger.unaccounted();
    await recover(bmq, shops);
    const duplicates = ledger.duplicates(faults.unrecorded);
    return {
      accepted: ledger.acceptedCount(),
      struck: faults.struck,
      excusedDuplicates: duplicates.count - duplicates.forbidden.length,
      faultsFound: { unaccounted, lost: await ledger.lost(), forbiddenDuplicates: duplicates.forbidden },
    };
  } finally {
    await bmq.close();
  }
}

/** The first is down for a day, the next two are flaky, one has a rate limit, and every third has two endpoints. */
async function addShops(bmq, random) {
  const shops = Array.from({ length: 8 }, (_, index) => ({
    id: String(100 + index),
    inboxes: {},
    flaky: index === 1 || index === 2,
  }));
  for (const [index, shop] of shops.entries()) {
    await bmq.ok('PUT', `/v1/merchants/${shop.id}`, {});
    for (const endpointId of index % 3 === 2 ? ['a', 'b'] : ['a']) {
      const inbox = bmq.receiver.inbox(() => (shop.down || (shop.flaky && random() < 0.3) ? 503 : 200));
      const endpoint = { url: inbox.url, messageTypes: ['*'], rateLimitPerSecond: index === 3 ? 20 : undefined };
      await bmq.ok('PUT', `/v1/merchants/${shop.id}/endpoints/${endpointId}`, endpoint);
      shop.inboxes[endpointId] = inbox;
    }
  }
  return shops;
}

/** Only what the API or the bus said it took goes into the ledger. */
async function publish(bmq, ledger, batch) {
  const viaApi = batch.filter(({ type }) => type !== 'nested');
  const events = viaApi.map(({ shop, type, n }) => ({
    topic: type,
    merchantId: shop.id,
    id: `event-${n}`,
    data: { n, note: n % 5 ? 'x' : undefined },
  }));
  const items = events.length > 0 ? ((await bmq.api('POST', '/v1/events/batch', { events })).body.items ?? []) : [];
  for (const [index, { shop, type, n }] of viaApi.entries()) if (items[index]?.id) ledger.accept(shop, type, n);

  for (const { shop, type, n } of batch.filter((event) => event.type === 'nested')) {
    await bmq.putEvent(type, { n, id: `event-${n}`, store: { id: n % 2 ? shop.id : Number(shop.id) } });
    ledger.accept(shop, type, n);
  }
}

/** Any of these calls may itself be struck by a fault, and is then left half done. */
function meddler(bmq, shops, pick) {
  const merchant = () => `/v1/merchants/${pick(shops).id}`;
  const someone = () => `/v1/merchants/${pick(shops.slice(0, 4)).id}`;
  const changes = [
    () =>
      bmq.api('PUT', '/v1/message-types/order', {
        topic: 'order',
        delivery,
        fields: numbered({ name: 'at', value: bmq.clock.now() }),
      }),
    () => bmq.api('POST', '/v1/message-types/order/rollback', { version: 1 }),
    () => bmq.api('DELETE', '/v1/message-types/passing'),
    () => bmq.api('PUT', '/v1/message-types/passing', { topic: 'passing', ...TYPES.passing }),
    () => bmq.api('PUT', someone(), { tier: 'key' }),
    () => bmq.api('PUT', someone(), { tier: 'regular' }),
    () => bmq.api('PUT', `${merchant()}/pauses/${pick(['*', 'order', 'once'])}`),
    () => bmq.api('DELETE', `${merchant()}/pauses/${pick(['*', 'order', 'once'])}`),
    () => bmq.api(pick(['PUT', 'DELETE', 'DELETE']), '/v1/message-types/nested/pause'),
  ];
  return () => Promise.all([pick(changes)(), pick(changes)(), pick(changes)()]);
}

/** Long enough for every retry schedule to run out. */
async function windDown(bmq) {
  for (let step = 0; step < 7; step++) {
    await bmq.leap(2 * HOUR_MS);
    await bmq.advance(4000);
  }
}

async function recover(bmq, shops) {
  await bmq.ok('PUT', '/v1/message-types/strict', { topic: 'strict', delivery, fields: numbered() });
  await bmq.ok('DELETE', '/v1/message-types/nested/pause');
  for (const shop of shops) {
    shop.flaky = false;
    for (const type of ['*', 'order', 'once']) await bmq.api('DELETE', `/v1/merchants/${shop.id}/pauses/${type}`);
  }
  for (const action of ['replay-rejections', 'redrive-dead-letters', 'recover'])
    await bmq.ok('POST', '/v1/jobs', { action });
  await bmq.advance(MINUTE_MS);
}
