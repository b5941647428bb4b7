import { InvokeCommand } from '@aws-sdk/client-lambda';
import type { CloudFormationCustomResourceEvent, Context } from 'aws-lambda';
import { answerCloudFormation } from '../../shared/aws/custom-resource.ts';
import { CLEANUP_INVOCATIONS } from '../../shared/domain/queues/lanes.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';
import { adoptTable } from './adopt-table.ts';
import { type CleanupRuntime, removeAll } from './remove-all.ts';
import { saveMessages } from './save-messages.ts';
import { Unfinished } from './unfinished.ts';

/** Stands for everything that is made at run time. `Identity` names the stack and its bus, to which all that is tied. */
type RunTimeProperties = { Identity: string; TableName: string };
/** Stands for the messages in the queue of one SNS source. `Identity` is the queue's name. */
type SourceProperties = { Identity: string; SourceTopic: string };

export type CleanupEvent = CloudFormationCustomResourceEvent<RunTimeProperties | SourceProperties> & {
  /** How many invocations have worked on this request before. */
  readonly earlierInvocations?: number;
};
export type CleanupHandler = (event: CleanupEvent, context: Context) => Promise<void>;

/** Kept back from Lambda's timeout: without an answer, CloudFormation waits out its own. */
const ANSWER_MS = 45 * SECOND_MS;

/** The custom resources that keep a deployment or a removal from losing anything. */
export function createCleanupHandler(runtime: CleanupRuntime): CleanupHandler {
  /** False if another invocation goes on with it, and will answer. */
  async function work(event: CleanupEvent, context: Context): Promise<boolean> {
    try {
      await act(runtime, event, runtime.clock.now() + context.getRemainingTimeInMillis() - ANSWER_MS);
      return true;
    } catch (error) {
      if (!(error instanceof Unfinished)) throw error;
      const earlierInvocations = (event.earlierInvocations ?? 0) + 1;
      if (earlierInvocations >= CLEANUP_INVOCATIONS) {
        throw new Error(
          `The removal is not finished (${error.message}). Nothing is lost. Run the command again to go on.`,
        );
      }
      const Payload = JSON.stringify({ ...event, earlierInvocations });
      await runtime.lambda.send(
        new InvokeCommand({ FunctionName: context.invokedFunctionArn, InvocationType: 'Event', Payload }),
      );
      return false;
    }
  }

  return async (event, context) => {
    // It never changes, since CloudFormation takes a new id for a replacement and then deletes the old resource.
    const id = event.RequestType === 'Create' ? event.ResourceProperties.Identity : event.PhysicalResourceId;
    let isFinished: boolean;
    try {
      isFinished = await work(event, context);
    } catch (error) {
      runtime.log.error('The request failed', { requestType: event.RequestType, error });
      return answerCloudFormation(event, id, error as Error);
    }
    if (isFinished) await answerCloudFormation(event, id, undefined);
  };
}

async function act(runtime: CleanupRuntime, event: CleanupEvent, deadline: number): Promise<void> {
  const properties = event.ResourceProperties;
  if ('SourceTopic' in properties) {
    const queue = { name: properties.Identity, source: { topic: properties.SourceTopic, sns: true } };
    return event.RequestType === 'Delete' ? saveMessages(runtime, [queue], deadline) : undefined;
  }
  if (event.RequestType === 'Delete') return removeAll(runtime, deadline);
  if (event.RequestType === 'Create') return adoptTable(runtime);
  const wanted = properties.Identity;
  if (wanted !== event.PhysicalResourceId) {
    throw new Error(
      `This deployment is "${event.PhysicalResourceId}" and cannot become "${wanted}": its rules and queued messages ` +
        'would be left behind. Keep the name and the event bus, or deploy a second bmq beside it.',
    );
  }
  if (properties.TableName !== (event.OldResourceProperties as RunTimeProperties).TableName) await adoptTable(runtime);
}
