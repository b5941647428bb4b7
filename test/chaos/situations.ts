/** What a full run must have come across, or some check has had nothing to check. */
export const SITUATIONS = [
  'outcome: routed',
  'outcome: filtered',
  'outcome: no-subscriber',
  'outcome: rejected',
  'mistyped topic',
  'event id reused with other data',
  'event id reused with the same data',
  'event id reused by a new owner',
  'arrived at an endpoint with a reused id',
  'arrived after a 503',
  'arrived after a 410',
  'arrived after a 429',
  'arrived through the degraded lane',
  'arrived as a correction',
  'arrived after its message was lost',
  'arrived after replay-unsent',
  'arrived after replay-rejections',
  'arrived after recover',
  'at-most-once waited behind pings',
  'held: paused',
  'held: disabled',
  'dead: outage',
  'dead: its one attempt failed',
  'dead: its one attempt was interrupted',
  'dead: discarded',
  'dead: filtered out by reconvert',
  'dead: replaced by a correction',
  'dead: endpoint deleted',
  'dead: merchant deleted',
  'dead: store unlinked',
  'arrived at a partner',
  'arrived in order',
  'arrived after its delay',
  'cancelled',
  'arrived in a batch',
  'polled',
  'abandoned by a poller',
  'duplicate after a fault',
];

/** For a delivery that has passed its checks. */
export function noteSituations(run, { event, type, endpoint, delivery, calls }) {
  const { findings, operator, stranded, dead } = run;
  if (delivery.status === 'held') findings.saw(`held: ${delivery.reason}`);
  if (delivery.status === 'dead') dead.add(delivery.id);
  if (delivery.status !== 'delivered') return;

  const situations = {
    'event id reused with the same data': event.repeated,
    'event id reused by a new owner': !event.shop.hasOwnAudit && event.id !== `event-${event.n}`,
    'arrived at an endpoint with a reused id': endpoint.reusesId,
    ...Object.fromEntries(calls.map(({ status }) => [`arrived after a ${status}`, status !== 200])),
    'arrived through the degraded lane': delivery.attempts?.at(-1)?.lane === 'degraded' && endpoint.mood === 'slow',
    'arrived as a correction': delivery.corrects,
    'arrived after its message was lost': stranded.has(delivery.id),
    'arrived after replay-unsent':
      endpoint.createdAt > event.publishedAt && operator.jobsFor('replay-unsent', event, type).length > 0,
    'arrived after replay-rejections': type === 'strict' && event.data.note === undefined,
    'arrived after recover': dead.has(delivery.id),
    'at-most-once waited behind pings':
      type === 'once' &&
      endpoint.pings > 0 &&
      event.publishedAt > endpoint.downSince &&
      event.publishedAt < endpoint.downUntil,
  };
  for (const [situation, applies] of Object.entries(situations)) if (applies) findings.saw(situation);
}
