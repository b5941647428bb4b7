import { MAX_INTERRUPTIONS } from '../../shared/domain/delivery/transition.ts';
import { LEAST_PRICED_AMOUNT, RETRY_SCHEDULE_SECONDS } from './message-types.ts';

const waitMs = (from, to?) => RETRY_SCHEDULE_SECONDS.slice(from, to).reduce((sum, seconds) => sum + seconds * 1000, 0);

/**
 * The causes for which a delivery may be dead: the reason that the API gives, and how the test's own records must bear
 * it out. `calls` are those with the delivery's id. A `recoverable` death may not outlast the recovery.
 */
export const DEATHS = [
  {
    name: 'retries ran out',
    reason: /^its retries ran out/,
    recoverable: true,
    isTrue: ({ calls }) => calls.filter(({ status }) => status !== 200).length > RETRY_SCHEDULE_SECONDS.length,
  },
  {
    name: 'outage',
    reason: /^the endpoint was down for its whole retry schedule/,
    recoverable: true,
    isTrue({ calls, endpoint: { downSince, downUntil }, event }) {
      const { at, status } = calls.at(-1) ?? {};
      const waitedOut = at - event.publishedAt >= waitMs(0) && at - downSince >= waitMs(calls.length - 1);
      return status === 503 && at <= downUntil && waitedOut;
    },
  },
  {
    name: 'its one attempt failed',
    reason: /^its one attempt failed/,
    isTrue: ({ type, calls }) => type === 'once' && calls.length === 1 && calls[0].status !== 200,
  },
  {
    name: 'its one attempt was interrupted',
    reason: /^its outcome is unknown: the worker stopped/,
    isTrue: ({ type, delivery }, { faults }) => type === 'once' && faults.claims.interrupted(delivery.id) > 0,
  },
  {
    name: 'interrupted again and again',
    reason: /^its outcome is unknown: \d+ attempts/,
    recoverable: true,
    isTrue: ({ delivery }, { faults }) => faults.claims.interrupted(delivery.id) >= MAX_INTERRUPTIONS,
  },
  {
    name: 'discarded',
    reason: /^it was discarded$/,
    isTrue: ({ event, type }, { operator }) => operator.jobsFor('discard', event, type).length > 0,
  },
  {
    name: 'filtered out by reconvert',
    reason: /^it was discarded, since .* filters it out$/,
    isTrue: ({ event, type }, { operator }) =>
      event.data.amount < LEAST_PRICED_AMOUNT && operator.jobsFor('reconvert', event, type).length > 0,
  },
  {
    name: 'replaced by a correction',
    reason: /^it was replaced by/,
    isTrue: ({ delivery, deliveries }) => deliveries.some(({ corrects }) => corrects === delivery.id),
  },
  {
    name: 'endpoint deleted',
    reason: /^its endpoint was deleted$/,
    isTrue: ({ endpoint }) => endpoint.deletedAt !== undefined,
  },
  {
    name: 'store unlinked',
    reason: /^its store was unlinked/,
    isTrue: ({ event }) => event.shop.unlinkedAt !== undefined,
  },
  {
    name: 'merchant deleted',
    reason: /^its merchant was deleted$/,
    isTrue: ({ event }) => event.shop.deletedAt !== undefined,
  },
];
