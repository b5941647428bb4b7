import { Button, Group, Menu, Stack, Text } from '@mantine/core';
import { IconChevronDown, IconChevronRight } from '@tabler/icons-react';
import { type ReactNode, use, useState } from 'react';
import { MoreMenu } from '../../ui/controls.tsx';
import { isUnder } from '../../ui/field-errors.ts';
import { AddButton, RemoveButton } from '../../ui/inputs.tsx';
import { Conditions } from './conditions.tsx';
import { EachOf, type Listed } from './each-of.tsx';
import { FieldOptions, optionsInWords } from './field-options.tsx';
import { FieldPicker } from './field-picker.tsx';
import {
  type Edited,
  ErrorsContext,
  OptionInput,
  PathInput,
  PlainInput,
  partsOf,
  SampleContext,
  ValueInput,
} from './inputs.tsx';
import { type CaseDraft, type FieldDraft, fieldDraft, NEW_CASE } from './rule-draft.ts';
import { elementsAt } from './sample.ts';

const SOURCES = { from: 'Copy a value', value: 'Fixed value', cases: 'Choose by cases', each: 'Rebuild a list' };
const CASE_SOURCES = { value: 'then send', from: 'then copy' };
const OPTION_PATHS = ['rows', 'map', 'format', 'timeZone', 'inputTimeZone', 'default'];

export function Fields(list: Edited<FieldDraft[]>): ReactNode {
  const { value: fields, onChange } = list;
  return (
    <Stack gap="xs">
      <FieldPicker {...list} />
      <EachOf {...list} row={FieldCard} />
      <AddButton onClick={() => onChange([...fields, fieldDraft({ name: '' })])}>Add a field</AddButton>
    </Stack>
  );
}

function FieldCard(field: Listed<FieldDraft>): ReactNode {
  const part = partsOf(field);
  const { name, source, from, value } = field.value;
  const sample = use(SampleContext);
  const { errors } = use(ErrorsContext);
  const [isOpen, setOpen] = useState(false);
  const hasHiddenError = errors.some((error) => OPTION_PATHS.some((path) => isUnder(`${field.at}.${path}`, error)));
  if (hasHiddenError && !isOpen) setOpen(true);
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;

  return (
    <Stack component="fieldset" className="inset" gap="xs" aria-label={`Field ${name || field.index + 1}`}>
      <div className="form-row">
        <PlainInput label="Field name" hidesLabel placeholder="Field name" {...part('name')} />
        <OptionInput label="Source" hidesLabel options={SOURCES} {...part('source')} />
        {(source === 'from' || source === 'each') && <PathInput label="Path" hidesLabel {...part('from')} />}
        {/* The API reports a field that has no source at `from`. */}
        {source === 'value' && (
          <ValueInput
            label="Value"
            hidesLabel
            placeholder="Value"
            {...part('value', value.trim() ? 'value' : 'from')}
          />
        )}
        <MoreMenu label="Move or remove">
          <Menu.Item disabled={field.index === 0} onClick={() => field.moveBy(-1)}>
            Move up
          </Menu.Item>
          <Menu.Item disabled={field.isLast} onClick={() => field.moveBy(1)}>
            Move down
          </Menu.Item>
          <Menu.Item c="var(--bad)" onClick={field.remove}>
            Remove
          </Menu.Item>
        </MoreMenu>
      </div>
      {source === 'cases' && <Cases {...part('cases')} />}
      {source === 'each' && (
        <div className="branch">
          <SampleContext value={elementsAt(sample, from.trim())}>
            <Fields {...part('each')} />
          </SampleContext>
        </div>
      )}
      <Group gap={4} wrap="nowrap" mt={-4} mb={isOpen ? 0 : -6}>
        <Button
          variant="subtle"
          color="gray"
          size="compact-xs"
          flex="none"
          fw={500}
          leftSection={<Chevron size={13} />}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          Options
        </Button>
        <Text size="xs" c="dimmed" truncate>
          {optionsInWords(field.value)}
        </Text>
      </Group>
      {isOpen && <FieldOptions {...field} />}
    </Stack>
  );
}

function Cases(list: Edited<CaseDraft[]>): ReactNode {
  return (
    <>
      <EachOf {...list} row={CaseRow} />
      <AddButton onClick={() => list.onChange([...list.value, NEW_CASE])}>Add a case</AddButton>
    </>
  );
}

function CaseRow(item: Listed<CaseDraft>): ReactNode {
  const part = partsOf(item);
  return (
    <Stack component="fieldset" className="branch" gap="xs" aria-label={`Case ${item.index + 1}`}>
      <Text size="xs" fw={600}>
        {item.value.when.length === 0 ? 'Otherwise' : item.index === 0 ? 'If' : 'Or else, if'}
      </Text>
      <Conditions {...part('when')} />
      <div className="form-row">
        <OptionInput label="Then" hidesLabel options={CASE_SOURCES} {...part('source')} />
        {item.value.source === 'from' ? (
          <PathInput label="Path to copy" hidesLabel {...part('from')} />
        ) : (
          <ValueInput label="Value to send" hidesLabel placeholder="Value" {...part('value')} />
        )}
        <RemoveButton label="Remove case" onClick={item.remove} />
      </div>
    </Stack>
  );
}
