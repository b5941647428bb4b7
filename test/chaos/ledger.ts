/** What was accepted, set against what the merchants got and what the API shows. */
export function createLedger(bmq, shops) {
  const accepted = [];
  const keyOf = (merchantId, endpointId, type, n) => `merchant ${merchantId} endpoint ${endpointId} ${type} event-${n}`;

  /** By delivery, the calls in each inbox's `requests` or `accepted`. */
  function callsIn(box) {
    const calls = new Map();
    for (const { id, inboxes } of shops) {
      for (const [endpointId, inbox] of Object.entries(inboxes)) {
        for (const call of inbox[box]) {
          const { type, data } = JSON.parse(call.body);
          const key = keyOf(id, endpointId, type, data.n);
          calls.set(key, [...(calls.get(key) ?? []), call]);
        }
      }
    }
    return calls;
  }

  async function shown(statuses) {
    const keys = new Set();
    for (const { id } of shops) {
      for (const status of statuses) {
        for (const { endpointId, messageType, eventId } of await bmq.deliveries(id, { status })) {
          keys.add(keyOf(id, endpointId, messageType, eventId.slice('event-'.length)));
        }
      }
    }
    return keys;
  }

  const missing = () => {
    const arrived = callsIn('accepted');
    return accepted
      .flatMap(({ shop, type, n }) =>
        Object.keys(shop.inboxes).map((endpointId) => ({ type, n, key: keyOf(shop.id, endpointId, type, n) })),
      )
      .filter(({ key }) => !arrived.has(key));
  };

  return {
    accept: (shop, type, n) => accepted.push({ shop, type, n }),
    acceptedCount: () => accepted.length,

    /** Neither arrived, nor shown as held, dead or rejected. */
    async unaccounted() {
      const visible = await shown(['held', 'dead']);
      const kept = [...(await bmq.list('/v1/rejections')), ...(await bmq.list('/v1/dead-letters'))].map(
        ({ eventId }) => eventId,
      );
      return missing()
        .filter(({ key, n }) => !visible.has(key) && !kept.includes(`event-${n}`))
        .map(({ key }) => key);
    },

    /** Not arrived. Only an at-most-once delivery may stay dead. */
    async lost() {
      const dead = await shown(['dead']);
      return missing()
        .filter(({ key, type }) => type !== 'once' || !dead.has(key))
        .map(({ key }) => key);
    },

    duplicates(unrecorded) {
      const repeated = [...callsIn('accepted')].filter(([, calls]) => calls.length > 1);
      const unexcused = repeated.filter(([, calls]) => calls.length - 1 > (unrecorded.get(calls[0].id) ?? 0));
      const calledTwice = [...callsIn('requests')].filter(([, calls]) => calls.length > 1);
      const wrong = calledTwice.filter(
        ([key, calls]) => key.includes(' once ') || calls.some(({ id }) => id !== calls[0].id),
      );
      return { count: repeated.length, forbidden: [...unexcused, ...wrong].map(([key]) => key) };
    },
  };
}
