import { Anchor, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { MAX_PAGE_SIZE } from '../../shared/api/lists.ts';
import { useFirst } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { link } from '../shell/address.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { counted } from '../ui/format.ts';
import { Panel } from '../ui/page.tsx';
import { MerchantName } from './names.tsx';

const MOST_SHOWN = 20;

/** A long list is cut short. A merchant's own key gets the ids alone. */
export function MerchantLinks({ ids }: { ids: readonly string[] }): ReactNode {
  if (!useIsAdmin()) return ids.join(', ');
  return (
    <Group gap="xs" style={{ rowGap: 0 }}>
      {ids.slice(0, MOST_SHOWN).map((id) => (
        <Anchor key={id} href={link(`/merchants/${id}`)}>
          <MerchantName id={id} />
        </Anchor>
      ))}
      {ids.length > MOST_SHOWN && `and ${ids.length - MOST_SHOWN} more`}
    </Group>
  );
}

/** Nothing for a merchant that is nobody's partner. */
export function Stores({ partnerId }: { partnerId: string }): ReactNode {
  const { items = [], nextCursor } = useFirst(api.merchants({ partner: partnerId }), MAX_PAGE_SIZE).data ?? {};
  return (
    items.length > 0 && (
      <Panel
        title="Stores"
        about={`As a partner, it also gets the events of ${nextCursor ? 'at least ' : ''}${counted(items.length, 'store')}.`}
        actions={<Anchor href={link('/merchants', { partner: partnerId })}>List them</Anchor>}
      >
        <MerchantLinks ids={items.map(({ id }) => id)} />
      </Panel>
    )
  );
}
