import { List } from '@mantine/core';
import type { ReactNode } from 'react';
import type { FieldError } from '../../../shared/api/problem.ts';
import type { Json } from '../../../shared/domain/json/exact-json.ts';
import { type Conversion, convert } from '../../../shared/domain/rules/convert.ts';
import type { Rule } from '../../../shared/domain/rules/rule.ts';
import { Code } from '../../ui/code.tsx';
import { capitalized } from '../../ui/format.ts';
import { Empty, Notice } from '../../ui/states.tsx';
import { definitionOf, type TypeDraft } from './type-draft.ts';

const NOUNS: Readonly<Record<string, string>> = {
  fields: 'field',
  each: 'inner field',
  when: 'condition',
  cases: 'case',
  rows: 'lookup row',
};

/** `fields.0.cases.1.value` is in field 1, case 2. */
function inWords({ field, message }: FieldError): string {
  const places = [...field.matchAll(/(fields|each|when|cases|rows)\.(\d+)/g)];
  const place = places.map(([, list = '', index]) => `${NOUNS[list]} ${Number(index) + 1}`).join(', ');
  const isUnfinished = /has 0 characters|has none$|needs (one of|either)|^there are no fields/.test(message);
  return capitalized(place ? `${place}${isUnfinished ? ' is not finished' : `: ${message}`}` : message);
}

const isAboutRule = ({ field }: FieldError): boolean => /^(fields|when|$)/.test(field);

/** Runs the very code that converts real events. Undefined without a sample, and while the rule has mistakes. */
export function previewOf(draft: TypeDraft, sample: Json | undefined, errors: FieldError[]): Conversion | undefined {
  if (sample === undefined || errors.some(isAboutRule)) return undefined;
  const { when, fields } = definitionOf(draft);
  return convert({ when, fields } as Rule, sample);
}

export function Preview({ result, errors }: { result: Conversion | undefined; errors: FieldError[] }): ReactNode {
  const mistakes = [...new Set(errors.filter(isAboutRule).map(inWords))];
  if (mistakes.length > 0) {
    return (
      <Notice tone="neutral">
        The preview is back once this is put right:
        <List size="sm" mt={4}>
          {mistakes.slice(0, 5).map((mistake) => (
            <List.Item key={mistake}>{mistake}</List.Item>
          ))}
        </List>
      </Notice>
    );
  }
  if (!result) return <Empty title="Nothing to show yet">Paste a sample event to see the result here.</Empty>;
  if (result.kind === 'converted') return <Code label="Message data" text={result.json} />;
  if (result.kind === 'filtered')
    return <Notice tone="info">Nothing: the sample does not pass the filter, because {result.reason}.</Notice>;
  return <Notice tone="warn">The sample would be rejected. {result.reason}</Notice>;
}
