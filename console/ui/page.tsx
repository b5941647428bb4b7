import { Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import { IconChevronLeft } from '@tabler/icons-react';
import type { ReactNode } from 'react';

interface Heading {
  readonly title: string;
  readonly about?: ReactNode;
  readonly badges?: ReactNode;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function Page({ back, children, ...heading }: Heading & { back?: { href: string; label: string } }): ReactNode {
  return (
    <Stack>
      <title>{`${heading.title} · bmq`}</title>
      <Box mb={4}>
        {back && (
          <Anchor href={back.href} c="dimmed" display="inline-flex" mb={6} ml={-4} style={{ alignItems: 'center' }}>
            <IconChevronLeft size={16} /> {back.label}
          </Anchor>
        )}
        <Header order={1} {...heading} />
      </Box>
      {children}
    </Stack>
  );
}

/** `flush` is for a table, which brings its own margins. */
export function Panel({ flush, children, title, ...rest }: Partial<Heading> & { flush?: boolean }): ReactNode {
  return (
    <section className="panel" aria-label={title}>
      {title && (
        <Box p="md" pb={flush ? 4 : 0}>
          <Header order={2} title={title} {...rest} />
        </Box>
      )}
      {flush ? (
        <Box style={{ overflowX: 'auto', borderRadius: 'inherit' }}>{children}</Box>
      ) : (
        <Stack p="md">{children}</Stack>
      )}
    </section>
  );
}

function Header({ order, title, about, badges, actions }: Heading & { order: 1 | 2 }): ReactNode {
  return (
    <Group justify="space-between" align="flex-start" gap="sm">
      <Box flex={order === 1 ? '1 1 20rem' : '1 1 12rem'} miw={0}>
        <Group gap="xs">
          <Title order={order} miw={0}>
            {title}
          </Title>
          {badges}
        </Group>
        {about && (
          <Text component="div" size="sm" c="dimmed" mt={2}>
            {about}
          </Text>
        )}
      </Box>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

/** Leaves out what has no value. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([label, value]) =>
          (value || value === 0) && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
