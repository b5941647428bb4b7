import { Text } from '@mantine/core';
import { structuredPatch } from 'diff';
import type { ReactNode } from 'react';
import { Scrollable } from '../ui/code.tsx';
import type { TypeDraft } from './editor/type-draft.ts';
import { typeInWords } from './editor/words.ts';

const lines = (type: TypeDraft | undefined): string => (type ? `${typeInWords(type).join('\n')}\n` : '');

function line(marked: string, key: number): ReactNode {
  const text = marked.slice(1);
  if (marked.startsWith('+'))
    return (
      <ins key={key} data-tone="good">
        {text}
      </ins>
    );
  if (marked.startsWith('-'))
    return (
      <del key={key} data-tone="bad">
        {text}
      </del>
    );
  return <div key={key}>{text}</div>;
}

export function DefinitionDiff({ from, to }: { from: TypeDraft | undefined; to: TypeDraft }): ReactNode {
  const after = lines(to);
  const { hunks } = structuredPatch('', '', lines(from), after, '', '', { context: 2 });
  /** A change deep in a long field is shown under that field's name. */
  const headingAt = (lineNumber: number): string => {
    const above = after.split('\n').slice(0, lineNumber);
    return above.at(-1)?.startsWith(' ') ? ` ${above.findLast((text) => !text.startsWith(' '))} ⋯` : ' ⋯';
  };
  if (hunks.length === 0)
    return (
      <Text size="sm" c="dimmed">
        Nothing that affects messages has changed.
      </Text>
    );
  return (
    <Scrollable label="Differences">
      <div className="diff">
        {hunks
          .flatMap((hunk) => (hunk.newStart > 1 ? [headingAt(hunk.newStart), ...hunk.lines] : hunk.lines))
          .map(line)}
      </div>
    </Scrollable>
  );
}
