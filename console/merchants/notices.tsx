import type { ReactNode } from 'react';
import type { MerchantView } from '../../shared/api/merchants.ts';
import { subscribes } from '../../shared/domain/config/endpoint.ts';
import { ALL_TYPES } from '../../shared/domain/config/names.ts';
import { AllMuted } from '../alerts/all-muted.tsx';
import { call } from '../api/client.ts';
import { useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { HeldCount } from '../deliveries/waiting.tsx';
import { useIsAdmin } from '../shell/caller.ts';
import { ActionButton } from '../ui/controls.tsx';
import { formatMoment } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { Ago } from '../ui/time.tsx';
import { messagesOf, pathOf } from './controls.tsx';

/** The pauses for every merchant that touch this one. */
function TypePauses({ merchantId }: { merchantId: string }): ReactNode {
  const types = useResource(api.typesOpenTo(merchantId)).data?.items ?? [];
  const endpoints = useResource(api.endpoints(merchantId)).data?.items ?? [];
  return types.map(
    ({ name, pausedAt }) =>
      pausedAt &&
      endpoints.some((endpoint) => subscribes(endpoint, name)) && (
        <Notice key={name} tone="info">
          An operator paused {name} messages for every merchant <Ago at={pausedAt} />.{' '}
          <HeldCount merchantId={merchantId} messageType={name} />
        </Notice>
      ),
  );
}

/** Everything that someone has switched on for a merchant, each with its way back. */
export function MerchantNotices({ merchant }: { merchant: MerchantView }): ReactNode {
  const isAdmin = useIsAdmin();
  const undo = (verb: string, done: string, ...path: string[]): ReactNode =>
    isAdmin && (
      <ActionButton run={() => call('DELETE', pathOf(merchant, ...path))} done={done}>
        {verb}
      </ActionButton>
    );
  return (
    <>
      {merchant.channel === 'failed' && (
        <Notice tone="bad">Its dedicated queues could not be set up. {merchant.channelReason}</Notice>
      )}
      {merchant.pauses.map(({ messageType, at }) => (
        <Notice key={messageType} tone="info" action={undo('Resume', 'The pause is lifted.', 'pauses', messageType)}>
          An operator paused {messagesOf(messageType)} <Ago at={at} />.{' '}
          <HeldCount merchantId={merchant.id} messageType={messageType === ALL_TYPES ? undefined : messageType} />
        </Notice>
      ))}
      <TypePauses merchantId={merchant.id} />
      {merchant.pins.map(({ messageType, degraded }) => (
        <Notice key={messageType} tone="neutral" action={undo('Unpin', 'The pin is gone.', 'degradation', messageType)}>
          {messageType} messages are kept {degraded ? 'in' : 'out of'} the degraded lane.
        </Notice>
      ))}
      {Object.entries(merchant.mutes).map(
        ([side, mute]) =>
          mute && (
            <Notice key={side} tone="neutral">
              {side === 'operator' ? 'An operator' : 'The merchant'} muted SMS until{' '}
              {mute.until ? formatMoment(mute.until) : 'the mute is lifted'}.
            </Notice>
          ),
      )}
      {isAdmin && <AllMuted />}
    </>
  );
}
