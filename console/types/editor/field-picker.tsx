import { Button, Group, Text, VisuallyHidden } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { type ReactNode, use } from 'react';
import { excerpt } from '../../../shared/domain/json/excerpt.ts';
import { type Edited, SampleContext } from './inputs.tsx';
import { type FieldDraft, fieldDraft } from './rule-draft.ts';
import { fieldFor, type Leaf, leavesOf } from './sample.ts';

/** Offers each value of the sample that no field copies yet. */
export function FieldPicker({ value: fields, onChange }: Edited<FieldDraft[]>): ReactNode {
  const unused = leavesOf(use(SampleContext)).filter(({ path }) => !fields.some(({ from }) => from === path));
  if (unused.length === 0) return null;

  const add = (leaves: Leaf[]): void => {
    const all = [...fields];
    for (const leaf of leaves)
      all.push(
        fieldDraft(
          fieldFor(
            leaf,
            all.map(({ name }) => name),
          ),
        ),
      );
    onChange(all);
  };
  return (
    <div>
      <Group justify="space-between" mb={4}>
        <Text size="xs" c="dimmed">
          Pick from the sample
        </Text>
        <Button variant="subtle" size="compact-xs" fw={500} onClick={() => add(unused)}>
          Add all
        </Button>
      </Group>
      <Group gap={6} mah={200} p={2} style={{ overflowY: 'auto' }}>
        {unused.map((leaf) => (
          <Button
            key={leaf.path}
            variant="default"
            size="xs"
            radius="xl"
            fw={500}
            maw="100%"
            leftSection={<IconPlus size={13} />}
            onClick={() => add([leaf])}
          >
            <VisuallyHidden>Add </VisuallyHidden>
            {leaf.path}
            <Text span inherit c="dimmed" fw={400} ml={6} maw={170} truncate>
              {excerpt(leaf.value)}
            </Text>
          </Button>
        ))}
      </Group>
    </div>
  );
}
