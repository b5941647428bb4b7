import { Anchor, Group, Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { JobView } from '../../shared/api/jobs.ts';
import type { SkipReason } from '../../shared/domain/jobs/job.ts';
import { countsInWords } from '../events/outcome-words.ts';
import { link } from '../shell/address.ts';
import { closeDialog } from '../ui/dialogs.tsx';
import { formatCount } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { Status } from '../ui/status.tsx';
import { SKIPS } from './job-words.ts';

const SENDING: readonly JobView['action'][] = [
  'recover',
  'reconvert',
  'replay-unsent',
  'replay-rejections',
  'redrive-dead-letters',
  'broadcast',
];

/** What became of the deliveries that a recovery sent again. */
function Results({ job: { results, processed, filter } }: { job: JobView }): ReactNode {
  if (!results) return null;
  const { delivered, failedAgain, waiting, ended } = results;
  const followed = delivered + failedAgain + waiting + ended;
  const parts = Object.entries({ delivered, 'failed again': failedAgain, waiting, 'stopped since': ended });
  const { merchantId, messageType, endpointId, storeId, eventId } = filter;
  return (
    <Notice
      tone={failedAgain > 0 ? 'warn' : delivered === followed ? 'good' : 'info'}
      action={
        merchantId && (
          <Anchor
            href={link('/deliveries', { merchantId, messageType, endpointId, storeId, eventId })}
            onClick={closeDialog}
          >
            Deliveries
          </Anchor>
        )
      }
    >
      {followed < processed && `Of the first ${followed}: `}
      {parts.flatMap(([words, count]) => (count > 0 ? `${count} ${words}` : [])).join(', ')}
    </Notice>
  );
}

export function JobProgress({ job }: { job: JobView }): ReactNode {
  const { status, processed, skipped, progress, dryRun, lastError } = job;
  // Such a job is done once all is queued, which says nothing of what arrives.
  const onlyQueues = !dryRun && SENDING.includes(job.action);
  const outcomes = job.outcomes && countsInWords(job.outcomes);
  return (
    <Stack gap={6} miw="13rem">
      <Group gap="xs">
        <Status is={status === 'done' && (dryRun || onlyQueues) ? (dryRun ? 'counted' : 'finished') : status} />
        <span>
          {formatCount(processed)} {dryRun ? 'would be affected' : 'processed'}
          {skipped > 0 && `, ${formatCount(skipped)} skipped`}
        </span>
      </Group>
      {Object.entries(job.skipReasons ?? {}).map(([reason, count]) => (
        <Text key={reason} size="xs">
          Skipped {formatCount(count)} {SKIPS[reason as SkipReason]}.
        </Text>
      ))}
      <Results job={job} />
      {outcomes && <Text size="sm">{outcomes}</Text>}
      {status === 'running' && <Progress value={Math.max(4, progress * 100)} animated aria-label="Progress" />}
      {status === 'running' && lastError && (
        <Text size="xs" c="var(--bad)">
          The last step failed, and is tried again: {lastError}
        </Text>
      )}
      {status === 'failed' && (
        <Text size="xs" c="var(--bad)">
          It got no further and gave up. What it has done stays done; start it again for the rest.
          {lastError && ` Its last error: ${lastError}`}
        </Text>
      )}
    </Stack>
  );
}
