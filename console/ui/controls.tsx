import { ActionIcon, Button, Menu, Tabs } from '@mantine/core';
import { IconBellOff, IconChevronDown, IconDots } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { call } from '../api/client.ts';
import { type Action, useAction } from '../api/queries.ts';
import { go, usePath } from '../shell/address.ts';

export function ActionButton({ children, ...action }: Action & { children: string }): ReactNode {
  const { start, isRunning } = useAction();
  return (
    <Button variant="default" size="xs" loading={isRunning} onClick={() => start(action)}>
      {children}
    </Button>
  );
}

export function MoreMenu({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon variant="default" size={36} aria-label={label}>
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}

const MUTES = { 60: 'For 1 hour', 480: 'For 8 hours', 1440: 'For 1 day', 10080: 'For 1 week' };

interface MuteProps {
  /** Of the mute in the API. */
  readonly path: string;
  readonly isMuted: boolean;
  readonly label?: string;
  readonly mayBeEndless?: boolean;
}

export function MuteButton({ path, isMuted, label = 'Mute SMS', mayBeEndless }: MuteProps): ReactNode {
  const { start, isRunning } = useAction();
  const mute = (minutes?: number): void => start({ run: () => call('PUT', path, { minutes }), done: 'SMS are muted.' });
  if (isMuted) {
    const unmute = { run: () => call('DELETE', path), done: 'The mute is lifted.' };
    return (
      <Button variant="default" loading={isRunning} onClick={() => start(unmute)}>
        Unmute
      </Button>
    );
  }
  return (
    <Menu>
      <Menu.Target>
        <Button variant="default" leftSection={<IconBellOff size={16} />} rightSection={<IconChevronDown size={14} />}>
          {label}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {Object.entries(MUTES).map(([minutes, text]) => (
          <Menu.Item key={minutes} onClick={() => mute(Number(minutes))}>
            {text}
          </Menu.Item>
        ))}
        {mayBeEndless && <Menu.Item onClick={() => mute()}>Until it is lifted</Menu.Item>}
      </Menu.Dropdown>
    </Menu>
  );
}

/** Tabs that each have an address. The first is at `base`. */
export function PageTabs(props: { base: string; tabs: Record<string, string>; children: ReactNode }): ReactNode {
  const [path] = usePath();
  const current = Object.keys(props.tabs).findLast((suffix) => path.startsWith(props.base + suffix)) ?? '';
  return (
    <Tabs value={`tab${current}`} onChange={(tab) => go(props.base + tab?.slice(3))} activateTabWithKeyboard={false}>
      <Tabs.List mb="md">
        {Object.entries(props.tabs).map(([suffix, label]) => (
          <Tabs.Tab key={suffix} value={`tab${suffix}`}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={`tab${current}`}>{props.children}</Tabs.Panel>
    </Tabs>
  );
}
