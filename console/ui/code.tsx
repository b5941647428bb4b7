import { ActionIcon, CopyButton, Group, Text, Tooltip } from '@mantine/core';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { indented } from './typed.ts';

export function Scrollable({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what it can focus
    <figure className="inset code" aria-label={label} tabIndex={0}>
      {children}
    </figure>
  );
}

/** Shows JSON indented, with its numbers as they were spelled. Copying gives the text as it came. */
export function Code({ label, text, asIs }: { label: string; text: string; asIs?: boolean }): ReactNode {
  return (
    <div>
      <Group justify="space-between" mb={2}>
        <Text size="xs" c="dimmed">
          {label}
        </Text>
        <CopyButton value={text}>
          {({ copied, copy }) => (
            <Tooltip label={copied ? 'Copied' : 'Copy'}>
              <ActionIcon variant="subtle" color="gray" aria-label={`Copy ${label.toLowerCase()}`} onClick={copy}>
                {copied ? <IconCheck size={15} /> : <IconCopy size={15} />}
              </ActionIcon>
            </Tooltip>
          )}
        </CopyButton>
      </Group>
      <Scrollable label={label}>{asIs ? text : indented(text)}</Scrollable>
    </div>
  );
}
