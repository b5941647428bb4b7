import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DeliveryView } from '../../shared/api/deliveries.ts';
import { eventLink } from '../events/addresses.ts';
import { capitalized, formatMoment } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { Ago } from '../ui/time.tsx';

const WAITS = new Map([
  ['paused', 'It is held by a pause, and goes out when that is lifted.'],
  ['disabled', 'It is held until its endpoint is enabled again.'],
  ['throttled', 'Its endpoint asked for a rest. It goes out when that is over.'],
  ['rate-limited', 'It is waiting its turn under the endpoint’s rate limit.'],
  ['earlier-event', 'It waits for an earlier event of its order key.'],
  ['awaiting-batch', 'It goes out with its endpoint’s next batch.'],
  ['awaiting-poll', 'It waits for its endpoint to poll.'],
  ['awaiting-ack', 'It has been polled. It comes again unless it is acknowledged within its lease.'],
  ['circuit-open', 'Its endpoint keeps failing. It goes out as soon as the endpoint answers again.'],
]);

/** What happens next to a delivery, or why nothing does. */
export function Standing(delivery: DeliveryView): ReactNode {
  const { status, reason, replaying, nextAttemptAt, deliverAt, waitsFor, erasedAt, merchantId, storeId } = delivery;
  if (erasedAt) return <Notice tone="neutral">Its data and replies were erased on {formatMoment(erasedAt)}.</Notice>;
  if (reason === 'scheduled' && deliverAt)
    return <Notice tone="info">It is scheduled for {formatMoment(deliverAt)}.</Notice>;
  if (reason === 'earlier-event' && waitsFor) {
    return (
      <Notice tone="info">
        It waits for the earlier event{' '}
        <Anchor href={eventLink(merchantId, waitsFor.eventId, undefined, storeId)}>{waitsFor.eventId}</Anchor> of its
        order key
        {waitsFor.deliveryId ? ' to be delivered or to die' : ', which is still on its way'}.
      </Notice>
    );
  }
  const wait = reason && WAITS.get(reason);
  if (replaying) return <Notice tone="info">It was delivered, and is being sent again. {wait}</Notice>;
  if (wait) return <Notice tone="info">{wait}</Notice>;
  if (nextAttemptAt)
    return (
      <Notice tone="info">
        The next attempt is due <Ago at={nextAttemptAt} />.
      </Notice>
    );
  if (!reason) return null;
  return (
    <Notice tone="warn">
      {status === 'delivered' ? `It was delivered, but ${reason}` : `No more attempts are made. ${capitalized(reason)}`}
    </Notice>
  );
}
