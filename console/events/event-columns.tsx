import type { EventView } from '../../shared/api/events.ts';
import { MerchantName, storeColumn } from '../merchants/names.tsx';
import { type Column, RowTitle } from '../ui/rows.tsx';
import { Ago } from '../ui/time.tsx';
import { listedEventLink } from './addresses.ts';
import { Outcomes } from './outcomes.tsx';
import { referenceColumn } from './reference-column.ts';

export function keyOfEvent({ merchantId, storeId, topic, id, publishedAt }: EventView): string {
  return JSON.stringify([merchantId, storeId, topic, id, publishedAt]);
}

export function eventColumns(showsMerchant: boolean): (Column<EventView> | false)[] {
  return [
    {
      label: 'Event',
      cell: (event) => (
        <RowTitle href={listedEventLink(event)} detail={event.topic}>
          {event.id}
        </RowTitle>
      ),
    },
    storeColumn,
    referenceColumn,
    { label: 'Outcome', cell: (event) => <Outcomes {...event} /> },
    showsMerchant && { label: 'Merchant', cell: (event) => <MerchantName id={event.merchantId} /> },
    { label: 'Published', end: true, cell: ({ publishedAt }) => <Ago at={publishedAt} /> },
  ];
}
