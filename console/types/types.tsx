import { Anchor, Button } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import { useList } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { link } from '../shell/address.ts';
import { counted } from '../ui/format.ts';
import { Page, Panel } from '../ui/page.tsx';
import { PagedRows, RowTitle } from '../ui/rows.tsx';
import { Empty, Notice } from '../ui/states.tsx';
import { Statuses } from '../ui/status.tsx';
import { Ago } from '../ui/time.tsx';
import { namesWithDrafts } from './editor/stored-draft.ts';

function ruleInWords({ fields, when = [] }: MessageTypeView): string {
  const shape = fields ? counted(fields.length, 'field') : 'Data as it is';
  return when.length > 0 ? `${shape}, ${counted(when.length, 'condition')}` : shape;
}

export function Types(): ReactNode {
  const types = useList(api.types);
  const live = types.data?.filter(({ status }) => status !== 'draining').map(({ name }) => name);
  const orphans = live ? namesWithDrafts().filter((name) => !live.includes(name)) : [];
  return (
    <Page
      title="Message types"
      about="Each turns the events of one topic into messages for merchants."
      actions={
        <Button component="a" href={link('/new-type')} leftSection={<IconPlus size={16} />}>
          New message type
        </Button>
      }
    >
      {orphans.map((name) => (
        <Notice key={name} tone="warn" action={<Anchor href={link(`/types/${name}`)}>Open them</Anchor>}>
          {name} has been deleted, and you have unpublished changes to it.
        </Notice>
      ))}
      <Panel flush>
        <PagedRows
          from={types}
          keyOf={({ name }) => name}
          columns={[
            {
              label: 'Name',
              cell: ({ name, description }) => (
                <RowTitle href={link(`/types/${name}`)} detail={description}>
                  {name}
                </RowTitle>
              ),
            },
            {
              label: 'Status',
              cell: ({ status, pausedAt, rollout }) => (
                <Statuses of={{ [status]: true, paused: pausedAt, 'rolling-out': rollout }} />
              ),
            },
            { label: 'Topic', cell: ({ topic }) => topic },
            { label: 'Rule', cell: ruleInWords },
            {
              label: 'Audience',
              isOptional: true,
              cell: ({ audience }) => audience && counted(audience.length, 'merchant'),
            },
            { label: 'Version', end: true, cell: ({ version }) => version },
            { label: 'Changed', end: true, cell: ({ updatedAt }) => <Ago at={updatedAt} /> },
          ]}
          empty={<Empty title="No message types yet">All you need for the first is a sample event.</Empty>}
        />
      </Panel>
    </Page>
  );
}
