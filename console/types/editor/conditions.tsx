import { Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { AddButton, RemoveButton } from '../../ui/inputs.tsx';
import { EachOf, type Listed } from './each-of.tsx';
import { type Edited, OptionInput, PathInput, PlainInput, partsOf, ValueInput } from './inputs.tsx';
import { type ConditionDraft, NEW_CONDITION } from './rule-draft.ts';
import { TESTS, testOf } from './words.ts';

export function Conditions(list: Edited<ConditionDraft[]>): ReactNode {
  return (
    <Stack gap="xs">
      <EachOf {...list} row={ConditionRow} />
      <AddButton onClick={() => list.onChange([...list.value, NEW_CONDITION])}>Add a condition</AddButton>
    </Stack>
  );
}

function ConditionRow(condition: Listed<ConditionDraft>): ReactNode {
  const part = partsOf(condition);
  const { path, op, value } = condition.value;
  const choose = (test: keyof typeof TESTS): void => {
    if (test === 'exists' || test === 'missing')
      condition.onChange({ path, op: 'exists', value: `${test === 'exists'}` });
    else condition.onChange({ path, op: test, value: op === 'exists' ? '' : value });
  };
  return (
    <fieldset className="form-row" aria-label={`Condition ${condition.index + 1}`}>
      <PathInput label="Path" hidesLabel {...part('path')} />
      <OptionInput label="Test" hidesLabel options={TESTS} value={testOf(condition.value)} onChange={choose} />
      {op === 'in' && <PlainInput label="Values" hidesLabel placeholder="paid, shipped" {...part('value')} />}
      {op !== 'in' && op !== 'exists' && <ValueInput label="Value" hidesLabel placeholder="Value" {...part('value')} />}
      <RemoveButton label="Remove condition" onClick={condition.remove} />
    </fieldset>
  );
}
