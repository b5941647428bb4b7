import { TagsInput, type TagsInputProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import { useFirst } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { TYPING_PAUSE_MS } from '../ui/filters.tsx';
import { merchantLabel } from '../ui/format.ts';

const OFFERED = 20;

interface Props extends Omit<TagsInputProps, 'value' | 'onChange'> {
  readonly value: readonly string[];
  onChange(ids: string[]): void;
}

/** Several merchants: found by name, or typed or pasted as ids, such as a column of a spreadsheet. */
export function MerchantsChoice({ value, onChange, ...props }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const found = useFirst(api.merchants({ search }), OFFERED).data?.items ?? [];
  const labels = new Map(found.map(({ id, name }) => [id, merchantLabel(id, name)]));
  const idsIn = (tag: string): string[] =>
    tag
      .normalize('NFKC')
      .split(/[\s,;、]+/)
      .filter(Boolean);
  return (
    <TagsInput
      placeholder="Name or id"
      value={[...value]}
      data={[...labels.keys()].filter((id) => !value.includes(id))}
      filter={({ options }) => options}
      renderOption={({ option }) => labels.get(option.value)}
      splitChars={[',', '\n']}
      isDuplicate={(tag, tags) => tags.includes(tag)}
      searchValue={typed}
      onSearchChange={setTyped}
      onChange={(tags) => onChange([...new Set(tags.flatMap(idsIn))])}
      styles={{ input: { maxHeight: '10rem', overflowY: 'auto' } }}
      {...props}
    />
  );
}
