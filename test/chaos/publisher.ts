import { MISTYPED_TOPIC } from './message-types.ts';

const MAX_TRIES = 30;

/** Publishes events and remembers each. `n` tells an event from all others, also from one that has the same id. */
export function createPublisher(bmq, random) {
  const events = [];

  function create(shop, topic, id = `event-${events.length}`) {
    const n = events.length;
    const data = { n, amount: Math.floor(random() * 100), note: n % 5 ? 'x' : undefined };
    if (topic === 'nested') Object.assign(data, { id, store: { id: n % 2 ? shop.id : Number(shop.id) } });
    if (topic === MISTYPED_TOPIC) data.merchantId = shop.id;
    events.push({ n, id, shop, topic, data, publishedAt: bmq.clock.now(), accepted: false });
    return events[n];
  }

  /** As a producer should, it sends again what got a server error. Answers with what the API or the bus said it took. */
  async function send(batch, changes = {}) {
    const onBus = batch.filter(({ topic }) => topic === 'nested' || topic === MISTYPED_TOPIC);
    const taken = [...onBus];
    let left = batch.filter((event) => !onBus.includes(event));
    for (let tries = 0; left.length > 0; tries++) {
      if (tries === MAX_TRIES) throw new Error(`The API failed on an event ${MAX_TRIES} times`);
      const { body } = await bmq.api('POST', '/v1/events/batch', {
        events: left.map(({ topic, shop, id, data, orderKey, deliverAt }) => ({
          orderKey,
          deliverAt,
          topic,
          merchantId: shop.id,
          id,
          data: { ...data, ...changes },
        })),
      });
      taken.push(...left.filter((_, index) => body.items?.[index].id));
      left = left.filter((_, index) => (body.items ? body.items[index].error?.status : body.status) >= 500);
    }
    await Promise.all(
      onBus.map(async (event) => {
        const busId = await bmq.putEvent(event.topic, { ...event.data, ...changes });
        if (event.topic === MISTYPED_TOPIC) event.id = busId;
      }),
    );
    return taken;
  }

  async function publish(batch) {
    for (const event of await send(batch)) event.accepted = true;
  }

  return {
    events,
    accepted: () => events.filter(({ accepted }) => accepted),
    create,
    publish,
    burst: (shop, topic, count) => publish(Array.from({ length: count }, () => create(shop, topic))),
    async repeat(batch) {
      for (const event of await send(batch)) event.repeated = true;
    },
    async repeatWithOtherData(batch) {
      for (const event of await send(batch, { altered: true })) event.idReused = true;
    },
  };
}
