import { Button, Center, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { MessageTypeView, TypeVersionView } from '../../shared/api/message-types.ts';
import { ApiFailure, call, onlyAt } from '../api/client.ts';
import { useList } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { ActionButton } from '../ui/controls.tsx';
import { formatMoment } from '../ui/format.ts';
import { Panel } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { DefinitionDiff } from './definition-diff.tsx';
import { type TypeDraft, typeDraft } from './editor/type-draft.ts';

const draftOf = (version: TypeVersionView | undefined): TypeDraft | undefined =>
  version && typeDraft(version.definition);

export function History({ type }: { type: MessageTypeView }): ReactNode {
  const versions = useList(api.versions(type.name));
  const rollBackTo = (version: number): Promise<unknown> =>
    call('POST', `${api.type(type.name).path}/rollback`, { version }, onlyAt(type.version)).catch((error) => {
      const isStale = error instanceof ApiFailure && error.status === 412;
      throw isStale ? new Error('Nothing was rolled back, because someone has just published a new version.') : error;
    });
  return (
    <Loaded from={versions}>
      {(items) => (
        <Stack>
          {/* A version is shown against the one before it, so the last of a page waits for the next page. */}
          {items.slice(0, versions.more && -1).map(({ version, at, definition }, index) => (
            <Panel
              key={version}
              title={`Version ${version}`}
              about={formatMoment(at)}
              badges={version === type.version && <Status is="active">Current</Status>}
              actions={
                version < type.version && (
                  <ActionButton
                    run={() => rollBackTo(version)}
                    done={`Version ${version} is published again, as a new one.`}
                  >
                    Roll back to this
                  </ActionButton>
                )
              }
            >
              <DefinitionDiff from={draftOf(items[index + 1])} to={typeDraft(definition)} />
            </Panel>
          ))}
          {versions.more && (
            <Center>
              <Button variant="default" size="xs" loading={versions.more.isLoading} onClick={versions.more.load}>
                Show older versions
              </Button>
            </Center>
          )}
        </Stack>
      )}
    </Loaded>
  );
}
