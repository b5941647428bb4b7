import type { JobView } from '../../shared/api/jobs.ts';
import type { Caller } from '../../shared/api/keys.ts';
import type { DeliveryRecord } from '../../shared/aws/deliveries/delivery-item.ts';
import { DeliveryLog } from '../../shared/aws/deliveries/delivery-log.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import type { Job } from '../../shared/domain/jobs/job.ts';
import { isoTime } from '../../shared/domain/time.ts';
import { optionalTime } from './times.ts';

type Results = NonNullable<JobView['results']>;

export function jobView(job: Job, { role }: Caller): JobView {
  const { id, status, processed, skipped, skipReasons, outcomes, progress, lastError } = job;
  const {
    action,
    dryRun = false,
    merchantUid,
    endpointUid,
    byMerchant,
    startedBy,
    encryptedValue,
    packedData,
    dataHash,
    ...filter
  } = job.request;
  return {
    id,
    action,
    status,
    processed,
    skipped,
    skipReasons,
    outcomes,
    progress,
    lastError,
    dryRun,
    startedBy: role === 'admin' || byMerchant ? startedBy : undefined,
    filter: {
      merchantId: merchantUid && idOf(merchantUid),
      ...filter,
      since: optionalTime(filter.since),
      until: isoTime(filter.until),
      publishedSince: optionalTime(filter.publishedSince),
      publishedUntil: optionalTime(filter.publishedUntil),
    },
    createdAt: isoTime(job.createdAt),
    updatedAt: isoTime(job.updatedAt),
  };
}

/** How the deliveries that a recovery follows stand now. */
export async function resultsOf(runtime: Runtime, { followed = [], createdAt }: Job): Promise<Results | undefined> {
  if (followed.length === 0) return undefined;
  const resultOf = ({ state: { phase, attempts } }: DeliveryRecord): keyof Results => {
    if (phase.is === 'delivered') return 'delivered';
    if (attempts.some(({ at }) => at >= createdAt)) return 'failedAgain';
    return phase.is === 'dead' ? 'ended' : 'waiting';
  };
  const results = { delivered: 0, failedAgain: 0, waiting: 0, ended: 0 };
  for (const record of await new DeliveryLog(runtime).records(followed)) results[resultOf(record)]++;
  return results;
}
