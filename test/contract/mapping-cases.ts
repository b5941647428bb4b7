import { paginateListEventSourceMappings } from '@aws-sdk/client-lambda';
import { expect, vi } from 'vitest';
import { MAPPING_MIN_CONCURRENCY } from '../../shared/aws/limits.ts';
import { outcomeOf, uniqueName } from './clients.ts';
import { FUNCTION_TIMEOUT_SECONDS } from './function.ts';
import { refused } from './refusals.ts';

const INVALID = 'InvalidParameterValueException';
const PARTIAL = { FunctionResponseTypes: ['ReportBatchItemFailures'] };
const eventually = (check) => vi.waitFor(check, { timeout: 15_000, interval: 100 });

const withFunction = (call) => async (aws) => {
  const { lambda } = aws;
  const FunctionName = await aws.createFunction(uniqueName());
  const queue = await aws.createQueue({ VisibilityTimeout: '120' });
  const map = (settings = {}) =>
    lambda.createEventSourceMapping({ FunctionName, EventSourceArn: queue.arn, ...settings });
  const reaches = (UUID, expected) =>
    eventually(async () => expect(await lambda.getEventSourceMapping({ UUID })).toMatchObject(expected));
  return call({ ...aws, FunctionName, queue, map, reaches });
};
const refusedMapping = (errorName, call) => refused(errorName, withFunction(call));

const leaves = (settings, inFlight) =>
  withFunction(async ({ queue, map }) => {
    await queue.sendBatch([{ MessageBody: 'ok' }, { MessageBody: 'fail' }, { MessageBody: 'ok' }]);
    await map(settings);
    await eventually(async () => expect(await queue.counts()).toEqual({ visible: 0, inFlight, delayed: 0 }));
  });

export const mappingCases = {
  'a mapping is created, changed, disabled and deleted': withFunction(
    async ({ lambda, FunctionName, map, reaches }) => {
      const settings = { ...PARTIAL, BatchSize: 10, ScalingConfig: { MaximumConcurrency: 5 } };
      const { UUID } = await map(settings);
      await reaches(UUID, { ...settings, FunctionArn: FunctionName, State: 'Enabled' });
      const changes = { BatchSize: 50, MaximumBatchingWindowInSeconds: 1, ScalingConfig: { MaximumConcurrency: 2 } };
      await lambda.updateEventSourceMapping({ UUID, ...changes });
      await reaches(UUID, { ...PARTIAL, ...changes, State: 'Enabled' });
      await lambda.updateEventSourceMapping({ UUID, Enabled: false });
      await reaches(UUID, { State: 'Disabled' });
      await lambda.deleteEventSourceMapping({ UUID });
      await eventually(async () =>
        expect(await outcomeOf(lambda.getEventSourceMapping({ UUID }))).toBe('ResourceNotFoundException'),
      );
    },
  ),
  'mappings are listed by function and by queue, a page at a time': withFunction(async (aws) => {
    const { lambda, FunctionName, queue, map } = aws;
    const made = [await map(), await map({ EventSourceArn: (await aws.createQueue()).arn })].map(({ UUID }) => UUID);
    const pages = [];
    for await (const page of paginateListEventSourceMappings({ client: lambda, pageSize: 1 }, { FunctionName })) {
      pages.push(page.EventSourceMappings.map(({ UUID }) => UUID));
    }
    expect(pages.sort()).toEqual(made.map((uuid) => [uuid]).sort());
    const { EventSourceMappings } = await lambda.listEventSourceMappings({ EventSourceArn: queue.arn });
    expect(EventSourceMappings).toMatchObject([{ UUID: made[0] }]);
  }),
  'a second mapping of one queue and function is refused': refusedMapping('ResourceConflictException', ({ map }) =>
    map().then(() => map()),
  ),
  'a batch above ten without a window is refused': refusedMapping(INVALID, ({ map }) => map({ BatchSize: 11 })),
  'a concurrency below two is refused': refusedMapping([INVALID, 'ValidationException'], ({ map }) =>
    map({ ScalingConfig: { MaximumConcurrency: MAPPING_MIN_CONCURRENCY - 1 } }),
  ),
  'a mapping of a missing queue is refused': refusedMapping(INVALID, ({ map, queue }) =>
    map({ EventSourceArn: `${queue.arn}-missing` }),
  ),
  'a visibility below the function timeout is refused': refusedMapping(INVALID, async ({ map, createQueue }) => {
    const { arn } = await createQueue({ VisibilityTimeout: String(FUNCTION_TIMEOUT_SECONDS - 1) });
    await map({ EventSourceArn: arn });
  }),
  'a reported failure stays in the queue while the rest are deleted': leaves(PARTIAL, 1),
  'without ReportBatchItemFailures a reported failure is deleted too': leaves({}, 0),
  'the account gives its concurrency quota': async ({ lambda }) => {
    expect((await lambda.getAccountSettings({})).AccountLimit.ConcurrentExecutions).toBeGreaterThan(0);
  },
};
