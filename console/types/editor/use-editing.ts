import { useEffect, useMemo, useState } from 'react';
import { nameSchema } from '../../../shared/api/fields.ts';
import type { MessageTypeView } from '../../../shared/api/message-types.ts';
import { ApiFailure, call, onlyAt } from '../../api/client.ts';
import { announce, useChange } from '../../api/queries.ts';
import { api } from '../../api/resources.ts';
import { go } from '../../shell/address.ts';
import { errorsOf } from '../../ui/field-errors.ts';
import { takenAs } from '../../ui/form.tsx';
import { editingOf, openConflict } from './conflict.tsx';
import { type Editing, recallEditing, recallSample, rememberEditing, rememberSample } from './stored-draft.ts';
import { definitionOf, draftErrors, isSame } from './type-draft.ts';

/** The state of the editor for `type`, or without one for a new type. */
export function useEditing(type: MessageTypeView | undefined) {
  const storedAs = type?.name ?? '';
  const [editing, setEditing] = useState(() => recallEditing(storedAs) ?? editingOf(type));
  const [sample, setSample] = useState(() => recallSample(storedAs));
  const { draft, base, baseVersion } = editing;
  const name = editing.name.trim();
  const isChanged = name !== storedAs || !isSame(draft, base);
  const isBehind = !!type && type.version > (baseVersion ?? 0);
  if (isBehind && !isChanged) setEditing(editingOf(type));

  useEffect(() => rememberEditing(storedAs, isChanged ? editing : undefined), [storedAs, isChanged, editing]);
  useEffect(() => rememberSample(storedAs, sample), [storedAs, sample]);

  const publishing = useChange(async () => {
    const { path } = api.type(name);
    const saving = call<MessageTypeView>('PUT', path, definitionOf(draft), onlyAt(baseVersion));
    if (!type) {
      await saving.catch(takenAs('name'));
      rememberEditing('', undefined);
      rememberSample('', '');
      rememberSample(name, sample);
      return go(`/types/${name}`);
    }
    try {
      const saved = await saving;
      setEditing(editingOf(saved));
      announce(saved.version === baseVersion ? 'That changes nothing.' : `Version ${saved.version} is published.`);
    } catch (error) {
      if (!(error instanceof ApiFailure && error.status === 412)) throw error;
      openConflict(editing, await call('GET', path), setEditing);
    }
  });

  const mistakes = useMemo(() => [...errorsOf(nameSchema, name, 'name'), ...draftErrors(draft)], [name, draft]);
  return {
    editing,
    change(to: Partial<Editing>): void {
      if (publishing.error) publishing.reset();
      setEditing((current) => ({ ...current, ...to }));
    },
    sample,
    setSample,
    isChanged,
    isBehind,
    mistakes,
    publishing,
  };
}
