import { Button, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { MessageTypeView, RolloutDetail, RolloutView } from '../../shared/api/message-types.ts';
import { call, onlyAt } from '../api/client.ts';
import { useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { MerchantLinks } from '../merchants/partners.tsx';
import { go } from '../shell/address.ts';
import { closeDialog, confirm } from '../ui/dialogs.tsx';
import { formatCount, formatMoment } from '../ui/format.ts';
import { Panel } from '../ui/page.tsx';
import { Rows, RowTitle } from '../ui/rows.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { DefinitionDiff } from './definition-diff.tsx';
import { editingOf } from './editor/conflict.tsx';
import { recallEditing, rememberEditing } from './editor/stored-draft.ts';
import { typeDraft } from './editor/type-draft.ts';
import { openRolloutDialog } from './rollout-form.tsx';

interface Props {
  readonly type: MessageTypeView;
  readonly rollout: RolloutView;
}

export function RolloutTab({ type }: { type: MessageTypeView }): ReactNode {
  const { rollout } = type;
  if (!rollout) {
    return (
      <Panel flush>
        <Empty title="No rollout">
          To try a change on a few merchants first, make it under Rule and press Roll out.
        </Empty>
      </Panel>
    );
  }
  return (
    <Stack>
      <Results type={type} rollout={rollout} />
      <Panel
        title="Who gets the new rule"
        actions={
          <Button variant="default" onClick={() => openRolloutDialog(type)}>
            Change merchants
          </Button>
        }
      >
        <MerchantLinks ids={rollout.merchants} />
      </Panel>
      <Panel
        title={`How it differs from version ${type.version}`}
        actions={
          <Button variant="default" onClick={() => openInEditor({ type, rollout })}>
            Edit the new rule
          </Button>
        }
      >
        <DefinitionDiff from={typeDraft(type)} to={typeDraft(rollout.definition)} />
      </Panel>
    </Stack>
  );
}

/** Unpublished changes that the editor already has are not replaced. */
function openInEditor({ type, rollout }: Props): void {
  if (!recallEditing(type.name))
    rememberEditing(type.name, { ...editingOf(type), draft: typeDraft(rollout.definition) });
  go(`/types/${type.name}`);
}

function failuresInWords({ attempts, failures }: RolloutDetail['results']['next']): string {
  return attempts === 0 ? '0' : `${formatCount(failures)} (${((100 * failures) / attempts).toFixed(1)}%)`;
}

function Results({ type, rollout }: Props): ReactNode {
  const resource = api.rollout(type.name);
  const loading = useResource(resource);
  const promote = (): void =>
    confirm({
      title: `Make this version ${type.version + 1}, for everyone?`,
      consequence: <DefinitionDiff from={typeDraft(type)} to={typeDraft(rollout.definition)} />,
      verb: 'Promote',
      run: () => call('POST', `${resource.path}/promote`, undefined, onlyAt(rollout.version)),
      done: `Version ${type.version + 1} is published.`,
    });
  const end = (): void =>
    confirm({
      title: 'End the rollout?',
      consequence: `New events go through version ${type.version} for everyone. Messages that the new rule has made keep their shape, unless you convert past deliveries again.`,
      verb: 'End rollout',
      isDangerous: true,
      run: () => call('DELETE', resource.path, undefined, onlyAt(rollout.version)),
      after() {
        closeDialog();
        openInEditor({ type, rollout });
      },
      done: 'The rollout has ended.',
    });
  const sides = { current: `Version ${type.version}`, next: 'The new rule' };
  return (
    <Panel
      flush
      title="Side by side"
      about={loading.data && `Since ${formatMoment(loading.data.results.since)}.`}
      actions={
        <>
          <Button variant="default" c="var(--bad)" onClick={end}>
            End
          </Button>
          <Button onClick={promote}>Promote</Button>
        </>
      }
    >
      <Loaded from={loading}>
        {({ results }) => (
          <Rows
            items={(['current', 'next'] as const).map((side) => ({ label: sides[side], ...results[side] }))}
            keyOf={({ label }) => label}
            columns={[
              { label: 'Rule', cell: ({ label }) => <RowTitle>{label}</RowTitle> },
              { label: 'Attempts', end: true, cell: ({ attempts }) => formatCount(attempts) },
              { label: 'Failed', end: true, cell: failuresInWords },
              { label: 'Rejected', end: true, cell: ({ rejected }) => formatCount(rejected) },
              { label: 'Filtered', end: true, cell: ({ filtered }) => formatCount(filtered) },
            ]}
            empty={null}
          />
        )}
      </Loaded>
    </Panel>
  );
}
