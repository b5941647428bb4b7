import { Button } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { ListedMerchant } from '../../shared/api/merchants.ts';
import { useList } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { link, useFilters } from '../shell/address.ts';
import { Choice, SearchFilter } from '../ui/filters.tsx';
import { Page, Panel } from '../ui/page.tsx';
import { PagedRows, RowTitle } from '../ui/rows.tsx';
import { Empty } from '../ui/states.tsx';
import { Statuses } from '../ui/status.tsx';
import { MerchantChoice } from './merchant-choice.tsx';
import { openMerchantDialog, TIERS } from './merchant-form.tsx';

export function Merchants(): ReactNode {
  return (
    <Page
      title="Merchants"
      about="Who receives messages, and where."
      actions={
        <Button leftSection={<IconPlus size={16} />} onClick={() => openMerchantDialog()}>
          New merchant
        </Button>
      }
    >
      <MerchantList hrefOf={(id) => link(`/merchants/${id}`)} />
    </Page>
  );
}

function statesOf({ endpoints = [], partners, pauses, degraded, mutes }: ListedMerchant): Record<string, unknown> {
  const others = endpoints.map(({ state }) => state.status).filter((status) => status !== 'healthy');
  return {
    healthy: endpoints.length > 0 && others.length + degraded.length === 0,
    'no-endpoint': endpoints.length + partners.length === 0,
    ...Object.fromEntries(others.map((status) => [status, true])),
    degraded: degraded.length,
    paused: pauses.length,
    muted: mutes.operator ?? mutes.merchant,
  };
}

export function MerchantList({ hrefOf }: { hrefOf(id: string): string }): ReactNode {
  const [filters, set] = useFilters('search', 'tier', 'partner');
  const merchants = useList(api.merchants({ ...filters, include: 'endpoints' }), { refreshMs: 30_000 });
  return (
    <>
      <div className="form-row filters">
        <SearchFilter name="search" label="Search" placeholder="Name or id" />
        <Choice label="Tier" placeholder="All" data={TIERS} value={filters.tier} onChange={(tier) => set({ tier })} />
        <MerchantChoice
          label="Stores of"
          placeholder="Any partner"
          value={filters.partner}
          onChange={(partner) => set({ partner })}
        />
      </div>
      <Panel flush>
        <PagedRows
          from={merchants}
          keyOf={({ id }) => id}
          columns={[
            {
              label: 'Merchant',
              cell: ({ id, name }) => (
                <RowTitle href={hrefOf(id)} detail={name && id}>
                  {name || id}
                </RowTitle>
              ),
            },
            { label: 'State', cell: (merchant) => <Statuses of={statesOf(merchant)} /> },
            { label: 'Tier', cell: ({ tier }) => TIERS.find(({ value }) => value === tier)?.label },
            { label: 'Partners', isOptional: true, cell: ({ partners }) => partners.join(', ') },
            { label: 'Endpoints', end: true, cell: ({ endpointCount }) => endpointCount },
          ]}
          empty={
            Object.values(filters).some(Boolean) ? (
              <Empty title="No merchant matches">Check the spelling, or clear the filters.</Empty>
            ) : (
              <Empty title="No merchants yet">Add one under Merchants, then give it an endpoint.</Empty>
            )
          }
        />
      </Panel>
    </>
  );
}
