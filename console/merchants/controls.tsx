import { Button, Menu } from '@mantine/core';
import { IconChevronDown, IconPlayerPause } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { MerchantView } from '../../shared/api/merchants.ts';
import { ALL_TYPES } from '../../shared/domain/config/names.ts';
import { call } from '../api/client.ts';
import { useAction } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { MuteButton } from '../ui/controls.tsx';
import { confirm } from '../ui/dialogs.tsx';
import { merchantLabel } from '../ui/format.ts';

type About = { merchant: MerchantView };
type AboutType = About & { messageType: string };

export const pathOf = ({ id }: MerchantView, ...rest: string[]): string => [api.merchant(id).path, ...rest].join('/');
export const messagesOf = (messageType: string): string =>
  `${messageType === ALL_TYPES ? 'all' : messageType} messages`;

export function PauseButton({ merchant, messageType }: AboutType): ReactNode {
  if (merchant.pauses.some((pause) => [ALL_TYPES, messageType].includes(pause.messageType))) return null;
  const ask = (): void =>
    confirm({
      title: `Pause ${messagesOf(messageType)} to ${merchantLabel(merchant.id, merchant.name)}?`,
      consequence: `They are held, not lost, and go out when you resume.${merchant.partners.length > 0 ? ' Its partners still get them, unless you pause those too.' : ''}`,
      verb: 'Pause',
      run: () => call('PUT', pathOf(merchant, 'pauses', messageType)),
    });
  return (
    <Button variant="default" leftSection={<IconPlayerPause size={16} />} onClick={ask}>
      Pause
    </Button>
  );
}

export function MerchantMute({ merchant }: About): ReactNode {
  const own = merchant.mutes[useIsAdmin() ? 'operator' : 'merchant'];
  return <MuteButton path={pathOf(merchant, 'mute')} isMuted={!!own} mayBeEndless />;
}

export function DegradeButton({ merchant, messageType }: AboutType): ReactNode {
  const { start } = useAction();
  if (merchant.tier === 'key') return null;
  const path = pathOf(merchant, 'degradation', messageType);
  const pinned = merchant.pins.find((pin) => pin.messageType === messageType)?.degraded;
  return (
    <Menu>
      <Menu.Target>
        <Button variant="default" rightSection={<IconChevronDown size={14} />}>
          Degrade
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {[true, false].map((degraded) => (
          <Menu.Item
            key={String(degraded)}
            disabled={pinned === degraded}
            onClick={() => start({ run: () => call('PUT', path, { degraded }) })}
          >
            Keep {degraded ? 'in' : 'out of'} the degraded lane
          </Menu.Item>
        ))}
        <Menu.Item disabled={pinned === undefined} onClick={() => start({ run: () => call('DELETE', path) })}>
          Let its speed decide
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
