import type { ReactNode } from 'react';
import type { JobView } from '../../shared/api/jobs.ts';
import { useMerchantLabel } from '../merchants/names.tsx';
import { formatMoment, inWords } from '../ui/format.ts';
import { PERIODS } from './job-words.ts';

type Filter = Partial<Omit<JobView['filter'], 'status'>> & { readonly status?: string | undefined };

function periodInWords(happened: string, since: string | undefined, until: string | undefined): string | undefined {
  const ends = [since && `from ${formatMoment(since)}`, until && `until ${formatMoment(until)}`].filter(Boolean);
  return ends.length > 0 ? [happened.toLowerCase(), ...ends].join(' ') : undefined;
}

export function JobScope({ action, filter }: { action: JobView['action']; filter: Filter }): ReactNode {
  const { messageType, endpointId, eventId, status, outcome, byValue } = filter;
  return [
    useMerchantLabel(filter.merchantId) || 'All merchants',
    filter.storeId && `store ${filter.storeId}`,
    messageType ?? filter.topic,
    byValue && 'those with one value',
    endpointId && `endpoint ${endpointId}`,
    eventId && `event ${eventId}`,
    status && `only ${status}`,
    outcome && inWords(outcome).toLowerCase(),
    periodInWords('Published', filter.publishedSince, filter.publishedUntil),
    action !== 'broadcast' && periodInWords(PERIODS[action], filter.since, filter.until),
    filter.includeDiscarded && 'also discarded',
    filter.includeAtMostOnce && 'also at-most-once',
    filter.includeDeletedEndpoints && 'also for deleted endpoints',
  ]
    .filter(Boolean)
    .join(' · ');
}
