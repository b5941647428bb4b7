import { Button, Menu } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type DeliveryView, deliveryStatusSchema } from '../../shared/api/deliveries.ts';
import { isNotFound, useList, useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { referenceColumn } from '../events/reference-column.ts';
import { openJobDialog } from '../jobs/job-form.tsx';
import { MerchantList } from '../merchants/merchants.tsx';
import { storeColumn, UnknownMerchant } from '../merchants/names.tsx';
import { MerchantNotices } from '../merchants/notices.tsx';
import { link, useFilters } from '../shell/address.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { MoreMenu } from '../ui/controls.tsx';
import { Choice, FilterBar, PeriodFilter, SearchFilter, TypeChoice } from '../ui/filters.tsx';
import { inWords, merchantLabel } from '../ui/format.ts';
import { Page, Panel } from '../ui/page.tsx';
import { PagedRows, RowTitle } from '../ui/rows.tsx';
import { Empty } from '../ui/states.tsx';
import { Ago } from '../ui/time.tsx';
import { DeliveryStatus } from './delivery-status.tsx';

const STATUSES = deliveryStatusSchema.options.map((value) => ({ value, label: inWords(value) }));

/** The log is kept by merchant, so an admin picks one first. */
export function AnyDeliveries(): ReactNode {
  const [{ merchantId }] = useFilters('merchantId');
  if (merchantId) return <Deliveries key={merchantId} merchantId={merchantId} />;
  return (
    <Page
      title="Deliveries"
      about="Choose a merchant to see what was sent to it."
      actions={
        <Button variant="default" onClick={() => openJobDialog('recover', {})}>
          Recover for all merchants
        </Button>
      }
    >
      <MerchantList hrefOf={(merchantId) => link('/deliveries', { merchantId })} />
    </Page>
  );
}

function lastResult({ attempts }: DeliveryView): string | undefined {
  const last = attempts.at(-1);
  return last && (last.error ?? `HTTP ${last.httpStatus}`);
}

export function Deliveries({ merchantId }: { merchantId: string }): ReactNode {
  const isAdmin = useIsAdmin();
  const [filters, set] = useFilters('status', 'messageType', 'endpointId', 'storeId', 'eventId', 'since', 'until');
  const { data: merchant, error } = useResource(api.merchant(merchantId));
  const listing = useList(api.deliveries(merchantId, filters));
  const { data: endpoints } = useResource(api.endpoints(merchantId), { refreshMs: () => false });
  const endpointIds = new Set([...(endpoints?.items.map(({ id }) => id) ?? []), filters.endpointId].filter(Boolean));
  const { status } = filters;
  // Once shown it stays, or it would go while someone is typing in it.
  const [showsStores, setShowsStores] = useState(!!filters.storeId);
  if (!showsStores && listing.data?.some(({ storeId }) => storeId)) setShowsStores(true);
  const scope = { merchantId, ...filters };
  // The API lists dead deliveries by their time of death, and all others by their time of publishing.
  const isDead = status === 'dead';
  const recover = (): void => openJobDialog('recover', { ...scope, status: undefined, isByPublishing: !isDead });
  return (
    <Page
      back={isAdmin ? { href: link('/deliveries'), label: 'All merchants' } : undefined}
      title={isAdmin ? `Deliveries to ${merchantLabel(merchantId, merchant?.name)}` : 'Deliveries'}
      about="Newest first."
      actions={
        <>
          {isAdmin && (
            <Button variant="default" component="a" href={link('/events', { merchantId })}>
              Events
            </Button>
          )}
          <Button disabled={!!status && !isDead} onClick={recover}>
            Recover
          </Button>
          {isAdmin && (
            <MoreMenu label="More bulk actions">
              <Menu.Item onClick={() => openJobDialog('reconvert', scope)}>
                Convert again with the current rule
              </Menu.Item>
              <Menu.Item
                c="var(--bad)"
                disabled={isDead || status === 'delivered'}
                onClick={() => openJobDialog('discard', scope)}
              >
                Discard waiting deliveries
              </Menu.Item>
            </MoreMenu>
          )}
        </>
      }
    >
      <UnknownMerchant id={merchantId} />
      {merchant && <MerchantNotices merchant={merchant} />}
      <FilterBar of={filters}>
        <SearchFilter name="eventId" label="Event id" placeholder="The whole id" />
        <Choice
          label="Status"
          placeholder="All"
          data={STATUSES}
          value={status}
          onChange={(status) => set({ status })}
        />
        <TypeChoice
          openTo={isAdmin ? undefined : merchantId}
          also={listing.data?.map(({ messageType }) => messageType)}
          value={filters.messageType}
          onChange={(messageType) => set({ messageType })}
        />
        <Choice
          label="Endpoint"
          placeholder="All"
          data={[...endpointIds]}
          value={filters.endpointId}
          onChange={(endpointId) => set({ endpointId })}
        />
        {showsStores && <SearchFilter name="storeId" label="Store" placeholder="The whole id" />}
        <PeriodFilter of={isDead ? 'Died' : 'Published'} />
      </FilterBar>
      <Panel flush>
        <PagedRows
          from={listing}
          keyOf={({ id }) => id}
          columns={[
            {
              label: 'Event',
              cell: ({ id, eventId, messageType, endpointId }) => (
                <RowTitle
                  href={link(`/deliveries/${merchantId}/${id}`, filters)}
                  detail={`${messageType} → ${endpointId}`}
                >
                  {eventId}
                </RowTitle>
              ),
            },
            storeColumn,
            referenceColumn,
            { label: 'Status', cell: (delivery) => <DeliveryStatus of={delivery} /> },
            { label: 'Attempts', end: true, cell: ({ attempts }) => attempts.length },
            { label: 'Last result', cell: lastResult },
            { label: 'Published', end: true, cell: ({ createdAt }) => <Ago at={createdAt} /> },
            isDead && { label: 'Died', end: true, cell: ({ updatedAt }) => <Ago at={updatedAt} /> },
          ]}
          empty={
            isNotFound(error) ? (
              <Empty title="Nothing is kept under this id" />
            ) : Object.values(filters).some(Boolean) ? (
              <Empty title="No delivery matches">Try clearing a filter.</Empty>
            ) : (
              <Empty title="No deliveries yet">They appear here as soon as an event is routed to an endpoint.</Empty>
            )
          }
        />
      </Panel>
    </Page>
  );
}
