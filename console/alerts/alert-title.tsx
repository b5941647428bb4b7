import type { ReactNode } from 'react';
import type { AlertView } from '../../shared/api/alerts.ts';
import { link } from '../shell/address.ts';
import { RowTitle } from '../ui/rows.tsx';

export function titleOf({ kind, merchantId, endpointId, messageType }: AlertView): string {
  return {
    'endpoint-failing': `${merchantId}: ${endpointId} is failing`,
    'endpoint-disabled': `${merchantId}: ${endpointId} is disabled`,
    'platform-failures': 'Many deliveries are failing',
    backlog: 'A backlog is growing',
    rejections: `${messageType ?? 'A rule'} is rejecting events`,
    'dead-letters': 'There are dead letters',
    test: 'Test alert',
  }[kind];
}

export function AlertTitle({ alert }: { alert: AlertView }): ReactNode {
  return (
    <RowTitle href={link(`/alerts/${alert.id}`)} detail={alert.cause}>
      {titleOf(alert)}
    </RowTitle>
  );
}
