import { Anchor, Button } from '@mantine/core';
import type { ReactNode } from 'react';
import type { DeliveryDetail } from '../../shared/api/deliveries.ts';
import { call } from '../api/client.ts';
import { useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { eventLink } from '../events/addresses.ts';
import { MerchantName } from '../merchants/names.tsx';
import { link, useListFilters } from '../shell/address.ts';
import { Code } from '../ui/code.tsx';
import { confirm } from '../ui/dialogs.tsx';
import { formatMoment } from '../ui/format.ts';
import { Facts, Page, Panel } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Attempts } from './attempts.tsx';
import { DeliveryStatus } from './delivery-status.tsx';
import { Standing } from './standing.tsx';

export function DeliveryPage({ merchantId, deliveryId }: { merchantId: string; deliveryId: string }): ReactNode {
  const resource = api.delivery(merchantId, deliveryId);
  const loading = useResource(resource, {
    refreshMs: (reply) => (reply?.status === 'retrying' || reply?.replaying ? 1500 : 5000),
  });
  const delivery = loading.data;
  const replay = (): void =>
    confirm({
      title: 'Send this message again?',
      consequence: 'It keeps its id, so a receiver that already has it can tell. If it fails, it is retried as usual.',
      verb: 'Replay',
      run: () => call('POST', `${resource.path}/replay`),
      done: 'It is queued again. The result shows under Attempts.',
    });
  return (
    <Page
      back={{ href: link('/deliveries', { ...useListFilters(), merchantId }), label: 'Deliveries' }}
      title={delivery?.eventId ?? 'Delivery'}
      badges={delivery && <DeliveryStatus of={delivery} />}
      about={<span className="mono">{deliveryId}</span>}
      actions={
        delivery &&
        !delivery.withheld && (
          <>
            <Button
              variant="default"
              component="a"
              href={eventLink(merchantId, delivery.eventId, delivery.topic, delivery.storeId)}
            >
              Open the event
            </Button>
            {!delivery.erasedAt && !delivery.cancelled && <Button onClick={replay}>Replay</Button>}
          </>
        )
      }
    >
      <Loaded from={loading}>{(delivery) => <Details {...delivery} />}</Loaded>
    </Page>
  );
}

function Details(delivery: DeliveryDetail): ReactNode {
  const { deliveredAt, corrects, attempts, body } = delivery;
  return (
    <>
      <Standing {...delivery} />
      <Panel>
        <Facts
          of={{
            Merchant: <MerchantName id={delivery.merchantId} />,
            Store: delivery.storeId && <MerchantName id={delivery.storeId} />,
            Reference: delivery.references?.join(', '),
            Endpoint: delivery.endpointId,
            'Message type': `${delivery.messageType}, ${delivery.inRollout ? 'a rollout after ' : ''}version ${delivery.ruleVersion}`,
            Published: formatMoment(delivery.createdAt),
            'Last delivered': deliveredAt && formatMoment(deliveredAt),
            Corrects: corrects && (
              <Anchor href={link(`/deliveries/${delivery.merchantId}/${corrects}`)}>An earlier delivery</Anchor>
            ),
          }}
        />
      </Panel>
      <div className="split">
        <Panel title="Attempts">
          {attempts.length === 0 && <Empty title="No attempt has been made" />}
          <Attempts of={attempts} />
        </Panel>
        <Panel title="Request">
          {delivery.erasedAt ? (
            <Empty title="The body was erased" />
          ) : body === undefined ? (
            <Empty title="The body is withheld">
              The platform has not let this message go, so you cannot read or replay it.
            </Empty>
          ) : (
            <Code label="Body" text={body} />
          )}
          {delivery.sourceData && <Code label="Event data before the rule" text={delivery.sourceData} />}
        </Panel>
      </div>
    </>
  );
}
