import { Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { MessageTypeView } from '../../../shared/api/message-types.ts';
import { useResource } from '../../api/queries.ts';
import { api } from '../../api/resources.ts';
import { closeDialog, DialogButtons, openDialog } from '../../ui/dialogs.tsx';
import { Notice } from '../../ui/states.tsx';
import { Ago } from '../../ui/time.tsx';
import { DefinitionDiff } from '../definition-diff.tsx';
import { originInWords } from '../origin.ts';
import { type Clash, combine } from './combine.ts';
import type { Editing } from './stored-draft.ts';
import { NEW_TYPE, type TypeDraft, typeDraft } from './type-draft.ts';

const PARTS: Partial<Record<keyof TypeDraft, string>> = {
  topic: 'topic',
  description: 'description',
  example: 'example',
  schema: 'schema',
  audience: 'audience',
  referencePaths: 'fields to search by',
  when: 'filter',
  fields: 'fields',
};

function clashInWords([part, ...names]: Clash): string {
  if (names.length === 0) return PARTS[part] ?? 'delivery settings';
  return `${part === 'when' ? 'condition on' : 'field'} ${names.join(' › ')}`;
}

/** Says who made the version that has overtaken a draft. It may well be the draft's own author. */
export function NewerVersion({ type }: { type: MessageTypeView }): ReactNode {
  const latest = useResource(api.versions(type.name, { limit: 1 })).data?.items[0];
  return (
    <>
      Version {type.version} is newer than your changes.{' '}
      {latest?.version === type.version ? originInWords(latest) : 'Published'} <Ago at={type.updatedAt} />.
    </>
  );
}

export function editingOf(type: MessageTypeView | undefined): Editing {
  const base = type ? typeDraft(type) : NEW_TYPE;
  return { name: type?.name ?? '', draft: base, base, baseVersion: type?.version };
}

/** Neither choice publishes: each leaves the form at their version, with or without my changes. */
export function openConflict(mine: Editing, latest: MessageTypeView, goOn: (editing: Editing) => void): void {
  const theirs = editingOf(latest);
  const { draft, clashes } = combine(mine.base, mine.draft, theirs.base);
  const clashing = [...new Set(clashes.map(clashInWords))];
  const choose = (editing: Editing) => (): void => {
    goOn(editing);
    closeDialog();
  };
  const content: ReactNode = (
    <Stack>
      <Text size="sm">
        <NewerVersion type={latest} /> Your changes are not published yet. It changed this:
      </Text>
      <DefinitionDiff from={mine.base} to={theirs.base} />
      {clashing.length > 0 ? (
        <Notice tone="warn">
          You changed the {clashing.join(' and the ')} too. There, combining keeps only yours.
        </Notice>
      ) : (
        <Notice tone="good">You changed different things, so combining keeps both.</Notice>
      )}
      <DialogButtons>
        <Button variant="default" onClick={choose(theirs)}>
          Discard my changes
        </Button>
        <Button onClick={choose({ ...theirs, draft })}>Combine and review</Button>
      </DialogButtons>
    </Stack>
  );
  openDialog('This type has a newer version', content, 'lg');
}
