import {
  ActionIcon,
  Button,
  Textarea,
  type TextareaProps,
  TextInput,
  type TextInputProps,
  Tooltip,
} from '@mantine/core';
import { IconPlus, IconX } from '@tabler/icons-react';
import type { ReactNode } from 'react';

/** Takes text, so that "1.5" or "abc" gets an error at the field rather than being changed silently. */
export function WholeNumberInput(props: TextInputProps): ReactNode {
  return <TextInput inputMode="numeric" {...props} />;
}

export function PhonesInput(props: TextareaProps): ReactNode {
  return (
    <Textarea
      placeholder="+86 138 0013 8000"
      description="One a line, each with its country code. Up to 10."
      autosize
      minRows={2}
      {...props}
    />
  );
}

export function JsonInput(props: TextareaProps): ReactNode {
  return <Textarea classNames={{ wrapper: 'mono' }} autosize minRows={4} maxRows={14} spellCheck={false} {...props} />;
}

export function PemInput(props: TextareaProps): ReactNode {
  return <JsonInput minRows={2} maxRows={4} autoComplete="off" {...props} />;
}

export function AddButton({ onClick, children }: { onClick(): void; children: string }): ReactNode {
  return (
    <div>
      <Button variant="subtle" size="compact-sm" fw={500} leftSection={<IconPlus size={14} />} onClick={onClick}>
        {children}
      </Button>
    </div>
  );
}

export function RemoveButton({ label, onClick }: { label: string; onClick(): void }): ReactNode {
  return (
    <Tooltip label={label}>
      <ActionIcon variant="subtle" color="gray" size={36} aria-label={label} onClick={onClick}>
        <IconX size={16} />
      </ActionIcon>
    </Tooltip>
  );
}
