import type { ReactNode } from 'react';
import type { DeliveryView } from '../../shared/api/deliveries.ts';
import { Statuses } from '../ui/status.tsx';

const WAITS_UNTRIED: Readonly<Record<string, string>> = {
  scheduled: 'scheduled',
  'earlier-event': 'in-line',
  'awaiting-batch': 'pending',
  'awaiting-poll': 'pending',
  'awaiting-ack': 'sending',
};

/** The API calls all that waits by itself `retrying`, also what has never been tried. */
function shownStatus(status: string, reason = ''): string {
  return (status === 'retrying' && WAITS_UNTRIED[reason]) || status;
}

/** A delivered message stays delivered, however a later replay goes. */
export function DeliveryStatus({
  of: { status, replaying, reason, cancelled, erasedAt },
}: {
  of: DeliveryView;
}): ReactNode {
  return (
    <Statuses
      of={{
        [shownStatus(status, reason)]: true,
        cancelled,
        replaying,
        'replay-failed': status === 'delivered' && !replaying && reason,
        erased: erasedAt,
      }}
    />
  );
}
