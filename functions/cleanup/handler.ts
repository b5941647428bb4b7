import type { CloudFormationCustomResourceEvent, Context } from 'aws-lambda';
import { SECOND_MS } from '../../shared/domain/time.ts';
import { adoptTable } from './adopt-table.ts';
import { type CleanupRuntime, removeAll } from './remove-all.ts';

/** `Identity` names the stack and its bus, to which all that is made at run time is tied. */
export type CleanupEvent = CloudFormationCustomResourceEvent<{ Identity: string; TableName: string }>;
export type CleanupHandler = (event: CleanupEvent, context: Context) => Promise<void>;

/** Kept back from Lambda's timeout: without an answer, CloudFormation waits out its own. */
const ANSWER_MS = 45 * SECOND_MS;
const ANSWER_TIMEOUT_MS = 10 * SECOND_MS;
/** The whole answer may have 4 KiB. */
const MAX_REASON_LENGTH = 1000;

/** The custom resource that stands for everything made at run time. */
export function createCleanupHandler(runtime: CleanupRuntime): CleanupHandler {
  return async (event, context) => {
    // It never changes, since CloudFormation takes a new id for a replacement and then deletes the old resource.
    const id = event.RequestType === 'Create' ? event.ResourceProperties.Identity : event.PhysicalResourceId;
    const deadline = runtime.clock.now() + context.getRemainingTimeInMillis() - ANSWER_MS;
    const outcome = await act(runtime, event, deadline).then(
      () => ({ Status: 'SUCCESS' }),
      (error: Error) => {
        runtime.log.error('The request failed', { requestType: event.RequestType, error });
        return { Status: 'FAILED', Reason: error.message.slice(0, MAX_REASON_LENGTH) };
      },
    );
    const { StackId, RequestId, LogicalResourceId } = event;
    const response = await fetch(event.ResponseURL, {
      method: 'PUT',
      // As bytes, because the URL is signed for a request without a content type.
      body: Buffer.from(JSON.stringify({ ...outcome, PhysicalResourceId: id, StackId, RequestId, LogicalResourceId })),
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`CloudFormation refused the answer with ${response.status}`);
  };
}

async function act(runtime: CleanupRuntime, event: CleanupEvent, deadline: number): Promise<void> {
  if (event.RequestType === 'Delete') return removeAll(runtime, deadline);
  if (event.RequestType === 'Create') return adoptTable(runtime);
  const wanted = event.ResourceProperties.Identity;
  if (wanted !== event.PhysicalResourceId) {
    throw new Error(
      `This deployment is "${event.PhysicalResourceId}" and cannot become "${wanted}": its rules and queued messages ` +
        'would be left behind. Keep the name and the event bus, or deploy a second bmq beside it.',
    );
  }
  if (event.ResourceProperties.TableName !== event.OldResourceProperties.TableName) await adoptTable(runtime);
}
