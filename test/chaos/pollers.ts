const LEASE_SECONDS = 20;
/** In place of an HTTP status, for an item whose poller died with it. */
const ABANDONED = 0;

/** Two pollers ask each endpoint that polls at the same time. Answers with how many items they got. */
export async function pollAll(run, { dieRate = 0 } = {}) {
  const polls = Object.values(run.timed).flatMap((shop) =>
    shop.endpoints
      .filter(({ profile }) => profile === 'poll')
      .flatMap((endpoint) => [1, 2].map(() => poll(run, shop, endpoint, dieRate))),
  );
  return (await Promise.all(polls)).reduce((sum, count) => sum + count);
}

async function poll({ bmq, operator, findings, publisher, random }, shop, endpoint, dieRate) {
  const path = `/v1/merchants/${shop.id}/endpoints/${endpoint.id}`;
  const heldUntil = bmq.clock.now() + LEASE_SECONDS * 1000;
  const { items } = await operator.insist('POST', `${path}/poll`, { limit: 20, leaseSeconds: LEASE_SECONDS });
  const [at, status] = [bmq.clock.now(), random() < dieRate ? ABANDONED : 200];
  for (const item of items) {
    if (endpoint.calls.some((call) => call.id === item.id && at < call.heldUntil))
      findings.add('held twice', publisher.events[item.data.n], `${item.id} was polled during its lease`);
    endpoint.calls.push({ ...item, at, status, heldUntil });
    findings.saw(status === ABANDONED ? 'abandoned by a poller' : 'polled');
  }
  if (status !== ABANDONED) await operator.insist('POST', `${path}/ack`, { ids: items.map(({ id }) => id) });
  return items.length;
}
