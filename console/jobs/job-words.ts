import type { JobView } from '../../shared/api/jobs.ts';
import type { SkipReason } from '../../shared/domain/jobs/job.ts';

export const JOB_TITLES: Readonly<Record<JobView['action'], string>> = {
  recover: 'Recover dead deliveries',
  discard: 'Discard waiting deliveries',
  reconvert: 'Convert deliveries again',
  'replay-unsent': 'Replay unsent events',
  'replay-rejections': 'Replay rejections',
  'dismiss-rejections': 'Dismiss rejections',
  'redrive-dead-letters': 'Replay dead letters',
  erase: 'Erase events',
  broadcast: 'Broadcast',
  abandon: 'End deliveries to a deleted endpoint or a former partner',
};

/** What happened to a message at the time that each job's period is about. */
export const PERIODS: Readonly<Record<JobView['action'], string>> = {
  recover: 'Died',
  discard: 'Published',
  reconvert: 'Published',
  'replay-unsent': 'Published',
  'replay-rejections': 'Rejected',
  'dismiss-rejections': 'Rejected',
  'redrive-dead-letters': 'Failed',
  erase: 'Published',
  broadcast: 'Published',
  abandon: 'Published',
};

/** Each follows a count. */
export const SKIPS: Readonly<Record<SkipReason, string>> = {
  unsubscribed: 'whose endpoint is deleted or no longer subscribes',
  unlinked: 'whose store no longer has this partner',
  'moved-on': 'that had been dealt with meanwhile',
  erased: 'whose data was erased',
  discarded: 'that had been discarded or replaced',
  cancelled: 'whose event was cancelled',
  'at-most-once': 'at-most-once that may have arrived',
  withheld: 'that the platform had stopped',
  unchanged: 'that the current rule would not change',
};
