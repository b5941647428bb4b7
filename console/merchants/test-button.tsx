import { Button, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { EndpointView, TestResult } from '../../shared/api/endpoints.ts';
import { call } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { Code } from '../ui/code.tsx';
import { DialogButtons, openDialog, whenNoDialog } from '../ui/dialogs.tsx';
import { formatMs } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';

function showResult({ success, messageType, httpStatus, latencyMs, error, reply }: TestResult): void {
  openDialog(
    `Test message: ${messageType}`,
    <Stack>
      <Notice tone={success ? 'good' : 'bad'}>
        {success ? `Delivered. It answered HTTP ${httpStatus}` : `Not delivered: ${error},`} after {formatMs(latencyMs)}
        .
      </Notice>
      {reply && <Code label="Reply" text={reply} />}
      <DialogButtons close="Done" />
    </Stack>,
  );
}

export function TestButton(props: { endpoint: EndpointView; messageType?: string; children: ReactNode }): ReactNode {
  const { endpoint, messageType, children } = props;
  const { start, isRunning } = useAction();
  const path = `${api.endpoint(endpoint.merchantId, endpoint.id).path}/test`;
  const run = (): Promise<void> => call<TestResult>('POST', path, { messageType }).then(whenNoDialog).then(showResult);
  return (
    <Button variant="default" loading={isRunning} onClick={() => start({ run })}>
      {children}
    </Button>
  );
}
