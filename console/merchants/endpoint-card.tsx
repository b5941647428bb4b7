import { Button, Menu } from '@mantine/core';
import type { ReactNode } from 'react';
import type { CertificateView } from '../../shared/api/credentials.ts';
import type { EndpointSecret, EndpointView } from '../../shared/api/endpoints.ts';
import { ALL_TYPES } from '../../shared/domain/config/names.ts';
import { DAY_MS } from '../../shared/domain/time.ts';
import { call } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { conditionDraft } from '../types/editor/rule-draft.ts';
import { conditionInWords } from '../types/editor/words.ts';
import { ActionButton, MoreMenu } from '../ui/controls.tsx';
import { confirm, whenNoDialog } from '../ui/dialogs.tsx';
import { counted, formatMoment } from '../ui/format.ts';
import { Facts, Panel } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { Ago } from '../ui/time.tsx';
import { writeValues } from '../ui/typed.ts';
import { openEndpointDialog, showEndpointSecret } from './endpoint-form.tsx';
import { FORMATS } from './endpoint-values.ts';
import { TestButton } from './test-button.tsx';

const STOPPAGES: Partial<Record<EndpointView['state']['status'], { why: string; verb: string }>> = {
  disabled: { why: 'It answered 410 Gone, so its messages are held until it is enabled.', verb: 'Enable' },
  'circuit-open': { why: 'It keeps failing, so its messages wait while bmq tries now and then.', verb: 'Retry now' },
};

const EXPIRY_NOTICE_MS = 30 * DAY_MS;

function certificateInWords({ subject, expiresAt }: CertificateView): string {
  return `${subject}, until ${formatMoment(expiresAt)}`;
}

export function EndpointCard({ endpoint }: { endpoint: EndpointView }): ReactNode {
  const { id, merchantId, state, messageTypes, unknownMessageTypes, success, rateLimitPerSecond } = endpoint;
  const { path } = api.endpoint(merchantId, id);
  const { when, signature, auth, certificates: { cert, ca } = {} } = endpoint;
  const { start } = useAction();
  const stoppage = STOPPAGES[state.status];
  const lastOldSecret = endpoint.oldSecretsExpireAt.at(-1);

  const reveal = (): void =>
    start({ run: () => call<EndpointSecret>('GET', `${path}/secret`).then(whenNoDialog).then(showEndpointSecret) });
  const rotate = (): void =>
    confirm({
      title: `Rotate the secret of ${id}?`,
      consequence: 'Messages are signed with both secrets for 24 hours. After that only the new one works.',
      verb: 'Rotate secret',
      run: () => call('POST', `${path}/rotate-secret`),
      after: (result) => showEndpointSecret(result as EndpointSecret),
    });
  const remove = (): void =>
    confirm({
      title: `Delete the endpoint ${id}?`,
      consequence:
        'Its secret is gone for good, and messages that still wait for it are not sent. Its deliveries can no longer be replayed or recovered, not even to a new endpoint with the same id. Only an operator can then replay their events.',
      verb: 'Delete endpoint',
      isDangerous: true,
      run: () => call('DELETE', path),
      done: 'The endpoint is deleted.',
    });

  return (
    <Panel
      title={id}
      badges={<Status is={state.status} />}
      about={<span className="mono">{endpoint.url ?? `POST ${path}/poll`}</span>}
      actions={
        <>
          {endpoint.url && <TestButton endpoint={endpoint}>Send a test</TestButton>}
          <Button variant="default" onClick={() => openEndpointDialog(merchantId, endpoint)}>
            Edit
          </Button>
          <MoreMenu label={`More for ${id}`}>
            {endpoint.url && <Menu.Item onClick={reveal}>Show secret</Menu.Item>}
            {endpoint.profile === 'standard' && <Menu.Item onClick={rotate}>Rotate secret</Menu.Item>}
            <Menu.Divider />
            <Menu.Item c="var(--bad)" onClick={remove}>
              Delete endpoint
            </Menu.Item>
          </MoreMenu>
        </>
      }
    >
      {stoppage && (
        <Notice
          tone="warn"
          action={
            <ActionButton run={() => call('POST', `${path}/enable`)} done="Waiting messages are on their way.">
              {stoppage.verb}
            </ActionButton>
          }
        >
          {stoppage.why}
        </Notice>
      )}
      {unknownMessageTypes.length > 0 && (
        <Notice tone="warn">
          No message type matches {unknownMessageTypes.map((name) => `“${name}”`).join(' or ')}, so nothing is sent for{' '}
          {unknownMessageTypes.length === 1 ? 'that subscription' : 'those subscriptions'}. Check the spelling under
          Edit.
        </Notice>
      )}
      {cert && Date.parse(cert.expiresAt) < Date.now() + EXPIRY_NOTICE_MS && (
        <Notice tone="warn">
          Its client certificate is valid only until {formatMoment(cert.expiresAt)}. Give it a new one under Edit.
        </Notice>
      )}
      <Facts
        of={{
          Receives: messageTypes.includes(ALL_TYPES) ? 'All message types' : messageTypes.join(', ') || 'Nothing',
          'Only if': when?.map((condition) => conditionInWords(conditionDraft(condition))).join(' and '),
          Order: endpoint.ordered && 'Kept for each order key',
          Batches: endpoint.batch && `Up to ${endpoint.batch.maxSize}, within ${endpoint.batch.maxWaitSeconds} s`,
          'Alert without a poll':
            endpoint.alertAfterMinutes && `After ${counted(endpoint.alertAfterMinutes, 'minute')}`,
          Format: FORMATS[endpoint.profile],
          Signature: signature && `${signature.algorithm} of ${signature.signs}, in ${signature.header}`,
          Authentication:
            auth && (auth.type === 'basic' ? `Basic, as ${auth.username}` : `OAuth 2, as ${auth.clientId}`),
          'Client certificate': cert && certificateInWords(cert),
          'Trusts only': ca?.map(certificateInWords).join('; '),
          'Rate limit': rateLimitPerSecond && `${rateLimitPerSecond} a second`,
          'Success means': success && `${success.path} is ${writeValues(success.values)}`,
          Headers: Object.keys(endpoint.headers ?? {}).join(', '),
          'Old secret signs until': lastOldSecret && formatMoment(lastOldSecret),
          'Failed in a row': state.consecutiveFailures > 0 && counted(state.consecutiveFailures, 'attempt'),
          'Last error': state.lastError && (
            <>
              {state.lastError.error}, <Ago at={state.lastError.at} />
            </>
          ),
        }}
      />
    </Panel>
  );
}
