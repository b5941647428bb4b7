import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { CLIENT_OPTIONS } from '../../shared/aws/client-options.ts';
import { lambdaRuntime } from '../../shared/aws/lambda-runtime.ts';
import { type CleanupHandler, createCleanupHandler } from './handler.ts';

export const handler: CleanupHandler = createCleanupHandler({
  ...lambdaRuntime('cleanup'),
  events: new EventBridgeClient(CLIENT_OPTIONS),
  lambda: new LambdaClient(CLIENT_OPTIONS),
});
