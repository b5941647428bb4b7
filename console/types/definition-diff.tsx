import { Text } from '@mantine/core';
import { structuredPatch } from 'diff';
import type { ReactNode } from 'react';
import { stringifyPlain } from '../../shared/domain/json/plain.ts';
import { Scrollable } from '../ui/code.tsx';

const lines = (definition: unknown): string => (definition ? `${stringifyPlain(definition, 2)}\n` : '');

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

export function DefinitionDiff({ from, to }: { from: unknown; to: unknown }): ReactNode {
  const { hunks } = structuredPatch('', '', lines(from), lines(to), '', '', { context: 3 });
  if (hunks.length === 0)
    return (
      <Text size="sm" c="dimmed">
        There is no difference.
      </Text>
    );
  return (
    <Scrollable label="Differences">
      {hunks.flatMap((hunk, index) => (index > 0 ? ['   ⋯', ...hunk.lines] : hunk.lines)).map(line)}
    </Scrollable>
  );
}
