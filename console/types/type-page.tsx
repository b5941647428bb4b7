import { Anchor, Button, Group, Loader, Menu } from '@mantine/core';
import type { ReactNode } from 'react';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import { call } from '../api/client.ts';
import { isNotFound, useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { openJobDialog } from '../jobs/job-form.tsx';
import { go, link } from '../shell/address.ts';
import { MoreMenu, PageTabs } from '../ui/controls.tsx';
import { confirm } from '../ui/dialogs.tsx';
import { counted } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Statuses } from '../ui/status.tsx';
import { openBroadcastDialog } from './broadcast-form.tsx';
import { Deletion } from './consequences.tsx';
import { Editor } from './editor/editor.tsx';
import { recallEditing } from './editor/stored-draft.ts';
import { openEventDialog } from './event-form.tsx';
import { History } from './history.tsx';
import { RolloutTab } from './rollout.tsx';
import { TypePause } from './type-pause.tsx';

const BACK = { href: link('/types'), label: 'Message types' };

export function NewType(): ReactNode {
  return (
    <Page back={BACK} title="New message type">
      <Editor />
    </Page>
  );
}

export function TypePage({ name, tab }: { name: string; tab: string | undefined }): ReactNode {
  const loading = useResource(api.type(name), { refreshMs: (type) => (type?.status === 'provisioning' ? 700 : 5000) });
  const type = isNotFound(loading.error) ? undefined : loading.data;
  if ((isNotFound(loading.error) || type?.status === 'draining') && recallEditing(name)) {
    return (
      <Page back={BACK} title={name}>
        <Notice tone="warn">
          This type has been deleted. Your unpublished changes are below: publishing creates it again.
        </Notice>
        <Editor deletedName={name} />
      </Page>
    );
  }
  return (
    <Page
      back={BACK}
      title={name}
      badges={type && <Statuses of={{ [type.status]: true, paused: type.pausedAt }} />}
      actions={type && type.status !== 'draining' && <Actions type={type} />}
    >
      <Loaded from={loading}>
        {(type) => (
          <>
            <Notices type={type} tab={tab} />
            {type.status !== 'draining' && (
              <PageTabs base={`/types/${name}`} tabs={{ '': 'Rule', '/rollout': 'Rollout', '/history': 'History' }}>
                {tab === 'history' ? (
                  <History type={type} />
                ) : tab === 'rollout' ? (
                  <RolloutTab type={type} />
                ) : (
                  <Editor type={type} />
                )}
              </PageTabs>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Notices({ type, tab }: { type: MessageTypeView; tab: string | undefined }): ReactNode {
  const { status, reason, rollout } = type;
  return (
    <>
      {status === 'provisioning' && (
        <Notice tone="info">
          <Group gap="sm" wrap="nowrap">
            <Loader size="xs" />
            Saved. Its queues and its route are being set up, which takes about a minute.
          </Group>
        </Notice>
      )}
      {status === 'failed' && <Notice tone="bad">It could not be set up. {reason}</Notice>}
      {status === 'draining' && <Notice tone="warn">It is deleted, and disappears once its queues are empty.</Notice>}
      <TypePause type={type} />
      {rollout && tab !== 'rollout' && (
        <Notice tone="info" action={<Anchor href={link(`/types/${type.name}/rollout`)}>Open the rollout</Anchor>}>
          A new rule is going to {counted(rollout.merchants.length, 'merchant')}. Promote or end it before you publish
          another version.
        </Notice>
      )}
      {type.audience && <UnknownMerchants name={type.name} />}
    </>
  );
}

function UnknownMerchants({ name }: { name: string }): ReactNode {
  const { unknownMerchants: ids = [] } =
    useResource(api.type(name, { include: 'unknownMerchants' }), { refreshMs: () => false }).data ?? {};
  return (
    ids.length > 0 && (
      <Notice tone="warn">
        Its audience names {counted(ids.length, 'merchant that does', 'merchants that do')} not exist:{' '}
        {ids.slice(0, 10).join(', ')}.
      </Notice>
    )
  );
}

function Actions({ type }: { type: MessageTypeView }): ReactNode {
  const { name: messageType } = type;
  const { path } = api.type(messageType);
  const pause = (): void =>
    confirm({
      title: `Pause ${messageType} for every merchant?`,
      consequence: 'Its messages are held, not lost, and go out when you resume.',
      verb: 'Pause',
      run: () => call('PUT', `${path}/pause`),
    });
  const remove = (): void =>
    confirm({
      title: `Delete ${messageType}?`,
      consequence: <Deletion type={type} />,
      verb: 'Delete message type',
      isDangerous: true,
      run: () => call('DELETE', path),
      after: () => go('/types'),
      done: 'The type is deleted.',
    });
  return (
    <>
      <Button variant="default" disabled={type.status !== 'active'} onClick={() => openEventDialog(type)}>
        Send an event
      </Button>
      <MoreMenu label="More for this type">
        <Menu.Item onClick={() => go('/diagnostics', { messageType })}>Diagnostics</Menu.Item>
        <Menu.Item onClick={() => go('/events', { messageType })}>Events</Menu.Item>
        <Menu.Item onClick={() => go('/rejections', { messageType })}>Rejections</Menu.Item>
        <Menu.Item onClick={() => openJobDialog('reconvert', { messageType })}>Convert past deliveries again</Menu.Item>
        <Menu.Item disabled={type.status !== 'active'} onClick={() => openBroadcastDialog(type)}>
          Broadcast to all merchants
        </Menu.Item>
        {!type.pausedAt && <Menu.Item onClick={pause}>Pause for every merchant</Menu.Item>}
        <Menu.Divider />
        <Menu.Item c="var(--bad)" onClick={remove}>
          Delete message type
        </Menu.Item>
      </MoreMenu>
    </>
  );
}
