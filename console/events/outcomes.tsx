import { Anchor, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { EventView, OutcomeView } from '../../shared/api/events.ts';
import { MerchantName } from '../merchants/names.tsx';
import { link } from '../shell/address.ts';
import { capitalized } from '../ui/format.ts';
import { Status, Statuses } from '../ui/status.tsx';
import { failedEventLink } from './addresses.ts';

interface OutcomesProps extends Pick<EventView, 'merchantId' | 'outcomes' | 'erasedAt'> {
  /** What to show under a delivery. */
  readonly detailOf?: ((deliveryId: string) => ReactNode) | undefined;
}

/** What became of an event under each message type, with the way to its deliveries and rejections. */
export function Outcomes({ outcomes, merchantId, erasedAt, detailOf }: OutcomesProps): ReactNode {
  return (
    <Stack gap="xs">
      {outcomes.map((each, index) => (
        // Events that share an id can have outcomes that are alike in all else
        <Outcome key={index} view={each} {...{ merchantId, erasedAt, detailOf }} />
      ))}
    </Stack>
  );
}

function Outcome({
  merchantId,
  erasedAt,
  detailOf,
  view,
}: Omit<OutcomesProps, 'outcomes'> & { view: OutcomeView }): ReactNode {
  const { messageType, outcome, reason, deliveries = [] } = view;
  const failedEvent = failedEventLink(view);
  return (
    <div style={{ overflowWrap: 'anywhere' }}>
      <Group gap={6}>
        <Status is={outcome} />
        {messageType}
      </Group>
      {reason && (
        <Text size="sm" c="dimmed" mt={2}>
          {capitalized(reason)}
        </Text>
      )}
      {failedEvent && <Anchor href={failedEvent}>Open the {view.rejectionId ? 'rejection' : 'dead letter'}</Anchor>}
      {deliveries.map(({ id, partnerId, endpointId, status }) => (
        <Stack key={id} gap="xs" mt={4}>
          <Group gap={6}>
            <Anchor href={link(`/deliveries/${partnerId ?? merchantId}/${id}`)}>
              Delivery to {endpointId}
              {partnerId && (
                <>
                  {' '}
                  of the partner <MerchantName id={partnerId} />
                </>
              )}
            </Anchor>
            <Statuses of={{ [status]: true, erased: erasedAt }} />
          </Group>
          {detailOf?.(id)}
        </Stack>
      ))}
    </div>
  );
}
