import { Text } from '@mantine/core';
import { structuredPatch } from 'diff';
import type { ReactNode } from 'react';
import { Scrollable } from '../ui/code.tsx';
import type { TypeDraft } from './editor/type-draft.ts';
import { typeInWords } from './editor/words.ts';

const lines = (type: TypeDraft | undefined): string => (type ? `${typeInWords(type).join('\n')}\n` : '');

function line(text: string, key: number): ReactNode {
  if (text.startsWith('+'))
    return (
      <ins key={key} data-tone="good">
        {text}
      </ins>
    );
  if (text.startsWith('-'))
    return (
      <del key={key} data-tone="bad">
        {text}
      </del>
    );
  return <div key={key}>{text}</div>;
}

export function DefinitionDiff({ from, to }: { from: TypeDraft | undefined; to: TypeDraft }): ReactNode {
  const { hunks } = structuredPatch('', '', lines(from), lines(to), '', '', { context: 3 });
  if (hunks.length === 0)
    return (
      <Text size="sm" c="dimmed">
        Nothing that affects messages has changed.
      </Text>
    );
  return (
    <Scrollable label="Differences">
      {hunks
        .flatMap((hunk, index) => (index > 0 ? [' ⋯', ...hunk.lines] : hunk.lines))
        .map((text, index) => line(`${text[0]} ${text.slice(1)}`, index))}
    </Scrollable>
  );
}
