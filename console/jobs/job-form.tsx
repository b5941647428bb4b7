import { Checkbox, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { type JobInput, type JobView, jobRequestSchema } from '../../shared/api/jobs.ts';
import { UNSENT_OUTCOMES } from '../../shared/domain/events/outcome.ts';
import { call } from '../api/client.ts';
import { api } from '../api/resources.ts';
import { choicesOf } from '../events/outcome-words.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { openDialog } from '../ui/dialogs.tsx';
import { Choice, MomentInput, periodFault, TypeChoice } from '../ui/filters.tsx';
import { Form, useForm } from '../ui/form.tsx';
import { formatCount } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import { JobProgress } from './job-progress.tsx';
import { JobScope } from './job-scope.tsx';
import { JOB_TITLES, PERIODS } from './job-words.ts';
import { StartedJob } from './live-progress.tsx';
import { useCount } from './use-count.ts';

type JobAction = Exclude<JobInput['action'], 'erase'>;
type Fixed = 'merchantId' | 'endpointId' | 'storeId' | 'eventId' | 'status';
type Scope = Partial<Record<Fixed | 'messageType' | 'outcome' | 'since' | 'until', string>> & {
  /** A recovery's period is of publishing, as in the list that it starts from, and not of death. */
  readonly isByPublishing?: boolean;
};
type Request = Record<string, unknown>;

const WORDS: Readonly<Record<JobAction, { verb: string; effect: string }>> = {
  recover: { verb: 'Recover', effect: 'Dead deliveries are sent again, each under the id it had.' },
  discard: {
    verb: 'Discard',
    effect: 'Held and retrying deliveries become dead. They can be recovered for as long as dead ones are kept.',
  },
  reconvert: { verb: 'Convert and send', effect: 'What the current rule makes different is sent as a new message.' },
  'replay-unsent': {
    verb: 'Replay',
    effect: 'Events that were filtered or had no subscriber go through today’s rules to today’s endpoints.',
  },
  'replay-rejections': {
    verb: 'Replay',
    effect: 'Each goes through today’s rules. One that still reaches nobody stays, with its new reason.',
  },
  'dismiss-rejections': { verb: 'Dismiss', effect: 'They and their data are deleted for good, and nothing is sent.' },
  'redrive-dead-letters': { verb: 'Replay', effect: 'Each is tried again, and leaves the list if it goes through.' },
};

export function openJobDialog(action: JobAction, scope: Scope): void {
  openDialog(JOB_TITLES[action], <JobForm action={action} scope={scope} />, 'lg');
}

/** It runs only what it has counted, so a change to the form is counted first. */
function JobForm({ action, scope }: { action: JobAction; scope: Scope }): ReactNode {
  const isAdmin = useIsAdmin();
  const { merchantId, endpointId, storeId, eventId, status, isByPublishing } = scope;
  const initial = {
    messageType: scope.messageType ?? '',
    since: scope.since ?? '',
    until: scope.until ?? '',
    outcome: scope.outcome ?? '',
    includeDeletedEndpoints: false,
    includeDiscarded: false,
    includeAtMostOnce: false,
  };
  const requestOf = ({ since, until, ...values }: typeof initial): Request => {
    const period = isByPublishing ? { publishedSince: since, publishedUntil: until } : { since, until };
    const all = { action, merchantId, endpointId, storeId, eventId, status, ...period, ...values };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value));
  };
  const start = (request: Request): Promise<JobView> => {
    if (isAdmin) return call('POST', api.jobs.path, request);
    const { action: _, merchantId: own, ...filter } = request;
    return call('POST', `${api.merchant(String(own)).path}/recover`, { since: 0, ...filter });
  };

  const [started, setStarted] = useState<JobView>();
  const [counted, setCounted] = useState(() => (action === 'reconvert' && !initial.messageType ? undefined : initial));
  const count = useCount(counted && (() => start({ ...requestOf(counted), dryRun: true })), counted);
  const form = useForm({
    initial,
    schema: jobRequestSchema,
    toBody: requestOf,
    otherErrors({ since, until, messageType }) {
      const message = periodFault(since, until);
      if (action === 'reconvert' && !messageType) return [{ field: 'messageType', message: 'choose one' }];
      return message ? [{ field: 'until', message }] : [];
    },
    async submit(_, values) {
      if (!isCounted || !count.data) return setCounted({ ...values });
      // With the count's own end, it takes nothing that has come since.
      setStarted(await start({ ...requestOf(values), until: count.data.filter.until }));
    },
  });
  const { values } = form;
  const hasGivenUp = !!count.error || ['failed', 'cancelled'].includes(count.data?.status ?? '');
  const isCounted: boolean = JSON.stringify(counted) === JSON.stringify(values) && !hasGivenUp;
  const total = count.data?.status === 'done' ? count.data.processed : undefined;
  const verb = [WORDS[action].verb, total && formatCount(total)].filter(Boolean).join(' ');
  const happened = isByPublishing ? 'Published' : PERIODS[action];
  const option = (
    name: 'includeDeletedEndpoints' | 'includeDiscarded' | 'includeAtMostOnce',
    label: string,
  ): ReactNode => (
    <Checkbox label={label} checked={values[name]} onChange={({ target }) => form.set({ [name]: target.checked })} />
  );

  if (started) return <StartedJob id={started.id} />;
  return (
    <Form
      form={form}
      verb={isCounted ? verb : 'Count'}
      isDangerous={isCounted && (action === 'discard' || action === 'dismiss-rejections')}
      isDisabled={isCounted && !total}
    >
      <Text size="sm">
        <b>
          <JobScope action={action} filter={{ merchantId, endpointId, storeId, eventId, status }} />.
        </b>{' '}
        {WORDS[action].effect}
      </Text>
      <TypeChoice
        openTo={isAdmin ? undefined : merchantId}
        placeholder={action === 'reconvert' ? 'Choose one' : 'All'}
        {...form.bind('messageType')}
      />
      {action === 'replay-unsent' && (
        <Choice
          label="Outcome"
          placeholder="Filtered and no subscriber"
          data={choicesOf(UNSENT_OUTCOMES)}
          {...form.bind('outcome')}
        />
      )}
      <div className="form-row">
        <MomentInput
          label={`${happened} from`}
          description="Leave empty for all that is kept."
          {...form.bind('since')}
        />
        <MomentInput label={`${happened} until`} description="Leave empty for now." isEnd {...form.bind('until')} />
      </div>
      {(action === 'recover' || action === 'reconvert') &&
        option('includeDiscarded', 'Also those that were discarded or replaced')}
      {(action === 'recover' || action === 'reconvert') &&
        option('includeAtMostOnce', 'Also at-most-once messages, which may then arrive twice')}
      {action === 'replay-unsent' &&
        option('includeDeletedEndpoints', 'Also events whose delivery ended because its endpoint was deleted')}
      <div className="inset" role="status">
        {counted && (isCounted || hasGivenUp) ? (
          <Loaded from={count}>{(job) => <JobProgress job={job} />}</Loaded>
        ) : (
          <Text size="sm" c="dimmed">
            Count first. That changes nothing.
          </Text>
        )}
      </div>
    </Form>
  );
}
