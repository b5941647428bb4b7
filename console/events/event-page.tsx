import { useForceUpdate, useTimeout } from '@mantine/hooks';
import { type ReactNode, useState } from 'react';
import type { EventDetail, EventView } from '../../shared/api/events.ts';
import { isNotFound, useResource } from '../api/queries.ts';
import { api, withQuery } from '../api/resources.ts';
import { MerchantName } from '../merchants/names.tsx';
import { link, useFilters } from '../shell/address.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { confirm } from '../ui/dialogs.tsx';
import { Page, Panel } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { replay } from './replay.ts';
import { ReplayReport } from './replay-report.tsx';
import type { Replayed } from './replay-words.ts';
import { Story } from './story.tsx';

interface Address {
  readonly merchantId: string;
  readonly id: string;
  /** Empty for every topic under which the merchant has this id. */
  readonly topic: string;
  /** In a partner's log. Empty for all its stores. */
  readonly storeId: string;
}

/** A browser takes these out of a URL's path, however they are encoded, and would ask for something else. */
const UNADDRESSABLE = ['', '.', '..'];

export function EventPage({ merchantId }: { merchantId: string }): ReactNode {
  const [{ id, topic, storeId }] = useFilters('id', 'topic', 'storeId');
  const back = { href: link('/events', useIsAdmin() ? { merchantId } : {}), label: 'Events' };
  return (
    <Page back={back} title={id || 'Event'}>
      {UNADDRESSABLE.includes(id) ? (
        <Empty title="This event cannot be opened">Its id is missing, or cannot be part of a URL.</Empty>
      ) : (
        <EventsWithId key={`${storeId} ${topic} ${id}`} {...{ merchantId, id, topic, storeId }} />
      )}
    </Page>
  );
}

function isUnderWay({ items }: EventDetail): boolean {
  const deliveries = items.flatMap(({ outcomes }) => outcomes.flatMap(({ deliveries = [] }) => deliveries));
  return deliveries.some(({ status }) => status === 'retrying');
}

const EXPECTED_MS = 30_000;

/** Whether an event that was sent from the console may still be on its way. Undefined for any other event. */
function useIsExpected(): boolean | undefined {
  const [{ sentAt }] = useFilters('sentAt');
  const leftMs = Number(sentAt) + EXPECTED_MS - Date.now();
  useTimeout(useForceUpdate(), Math.max(leftMs, 0) + 100, { autoInvoke: true });
  return sentAt ? leftMs > 0 : undefined;
}

function EventsWithId({ merchantId, id, topic, storeId }: Address): ReactNode {
  const isExpected = useIsExpected();
  const loading = useResource(api.event(merchantId, id, { topic, storeId }), {
    isExpected: isExpected !== undefined,
    refreshMs: (reply) => ((reply ? isUnderWay(reply) : isExpected) ? 1000 : 5000),
  });
  // Kept here, because a replay can move the event to another merchant or id, and so off this page.
  const [replayed, setReplayed] = useState<Replayed>();
  const ask = ({ topic, storeId: ownerId = merchantId }: EventView): void =>
    confirm({
      title: 'Replay this event?',
      consequence:
        'It goes through today’s rules to today’s endpoints, and its dead and discarded deliveries start again. What was delivered is not sent again.',
      verb: 'Replay',
      run: () => {
        const url = withQuery(`${api.event(merchantId, id).path}/replay`, { topic, storeId: ownerId });
        return replay({ merchantId: ownerId, eventId: id, topic }, url).then(setReplayed);
      },
    });
  return (
    <>
      {replayed && <ReplayReport of={replayed} />}
      {isNotFound(loading.error) ? (
        <Panel flush>
          {isExpected ? (
            <Empty title="The event is published">It has no outcome yet. This page shows it as soon as it has.</Empty>
          ) : isExpected === false ? (
            <Empty title="The event is published, and has no outcome so far">
              Its queue may be behind. Or it was filtered or had no subscriber, and its type does not keep unsent
              events.
            </Empty>
          ) : (
            <Empty title="No such event">
              <MerchantName id={merchantId} /> has no event with this id{topic && ` under ${topic}`}. The id may be
              mistyped, or the event may no longer be kept.
            </Empty>
          )}
        </Panel>
      ) : (
        <Loaded from={loading}>
          {({ items }) =>
            items.map((event) => (
              <Story
                key={`${event.storeId} ${event.topic}`}
                merchantId={merchantId}
                event={event}
                onReplay={() => ask(event)}
              />
            ))
          }
        </Loaded>
      )}
    </>
  );
}
