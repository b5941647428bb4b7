import { Button, Group, Menu, Stack, Title } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { MerchantView } from '../../shared/api/merchants.ts';
import { ALL_TYPES } from '../../shared/domain/config/names.ts';
import { KeyRows, openKeyDialog } from '../admin/keys.tsx';
import { call } from '../api/client.ts';
import { useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { openEraseDialog } from '../jobs/erase-form.tsx';
import { go, link } from '../shell/address.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { MoreMenu } from '../ui/controls.tsx';
import { confirm } from '../ui/dialogs.tsx';
import { merchantLabel } from '../ui/format.ts';
import { Facts, Page, Panel } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Status, Statuses } from '../ui/status.tsx';
import { MerchantMute, PauseButton } from './controls.tsx';
import { EndpointCard } from './endpoint-card.tsx';
import { openEndpointDialog } from './endpoint-form.tsx';
import { openMerchantDialog } from './merchant-form.tsx';
import { MerchantNotices } from './notices.tsx';
import { MerchantLinks, Stores } from './partners.tsx';

/** Also the first page of the merchant's own portal. */
export function MerchantPage({ merchantId }: { merchantId: string }): ReactNode {
  const isAdmin = useIsAdmin();
  const loading = useResource(api.merchant(merchantId));
  const merchant = loading.data;
  return (
    <Page
      back={isAdmin ? { href: link('/merchants'), label: 'Merchants' } : undefined}
      title={merchantLabel(merchantId, merchant?.name)}
      badges={<Statuses of={{ 'key-account': merchant?.tier === 'key' }} />}
      actions={merchant && (isAdmin ? <AdminActions merchant={merchant} /> : <MerchantMute merchant={merchant} />)}
    >
      <Loaded from={loading}>
        {(merchant) => (
          <>
            <MerchantNotices merchant={merchant} />
            <Panel>
              <Facts
                of={{
                  'Phones for SMS alerts': merchant.phones.join(', ') || 'None',
                  'Partners that get its events': merchant.partners.length > 0 && (
                    <MerchantLinks ids={merchant.partners} />
                  ),
                  'Dedicated queues': merchant.channel && <Status is={merchant.channel} />,
                  'In the degraded lane': merchant.degraded.join(', '),
                }}
              />
            </Panel>
            {isAdmin && <Stores partnerId={merchantId} />}
            <Endpoints merchantId={merchantId} />
            {isAdmin && (
              <Panel title="Portal keys" flush>
                <KeyRows filters={{ merchantId }} empty={<Empty title="No portal keys" />} />
              </Panel>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function AdminActions({ merchant }: { merchant: MerchantView }): ReactNode {
  const { id: merchantId } = merchant;
  const remove = (): void =>
    confirm({
      title: `Delete ${merchantLabel(merchantId, merchant.name)}?`,
      consequence:
        'Its endpoints, secrets, keys and links to partners and stores are gone for good, and messages that still wait for it are not sent. A new merchant with the same id starts empty, without this one’s events and deliveries.',
      verb: 'Delete merchant',
      isDangerous: true,
      run: () => call('DELETE', api.merchant(merchantId).path),
      after: () => go('/merchants'),
      done: 'The merchant is deleted.',
    });
  return (
    <>
      <Button variant="default" component="a" href={link('/events', { merchantId })}>
        Events
      </Button>
      <Button variant="default" component="a" href={link('/deliveries', { merchantId })}>
        Deliveries
      </Button>
      <PauseButton merchant={merchant} messageType={ALL_TYPES} />
      <MerchantMute merchant={merchant} />
      <Button variant="default" onClick={() => openMerchantDialog(merchant)}>
        Edit merchant
      </Button>
      <MoreMenu label="More for this merchant">
        <Menu.Item onClick={() => go('/diagnostics', { merchantId })}>Diagnostics</Menu.Item>
        <Menu.Item onClick={() => go(`/merchants/${merchantId}/catalogue`)}>Its catalogue</Menu.Item>
        <Menu.Item onClick={() => go('/audit', { merchantId })}>Audit log</Menu.Item>
        <Menu.Item onClick={() => openKeyDialog(merchantId)}>Create a portal key</Menu.Item>
        <Menu.Divider />
        <Menu.Item c="var(--bad)" onClick={() => openEraseDialog({ merchantId })}>
          Erase all its events
        </Menu.Item>
        <Menu.Item c="var(--bad)" onClick={remove}>
          Delete merchant
        </Menu.Item>
      </MoreMenu>
    </>
  );
}

function Endpoints({ merchantId }: { merchantId: string }): ReactNode {
  return (
    <Stack mt="xs">
      <Group justify="space-between">
        <Title order={2} size="1.125rem">
          Endpoints
        </Title>
        <Button leftSection={<IconPlus size={16} />} onClick={() => openEndpointDialog(merchantId)}>
          New endpoint
        </Button>
      </Group>
      <Loaded from={useResource(api.endpoints(merchantId))}>
        {({ items }) =>
          items.length > 0 ? (
            items.map((endpoint) => <EndpointCard key={endpoint.id} endpoint={endpoint} />)
          ) : (
            <Panel flush>
              <Empty title="No endpoints yet">An endpoint is a URL that messages are sent to.</Empty>
            </Panel>
          )
        }
      </Loaded>
    </Stack>
  );
}
