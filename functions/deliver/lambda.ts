import { lambdaRuntime } from '../../shared/aws/lambda-runtime.ts';
import type { SqsHandler } from '../../shared/aws/sqs-handler.ts';
import { Sender } from '../../shared/http/sender.ts';
import { createDeliverHandler } from './handler.ts';

const runtime = lambdaRuntime('deliver');

export const handler: SqsHandler = createDeliverHandler({
  ...runtime,
  sender: new Sender(runtime.stack.addressPolicy, runtime.clock),
});
