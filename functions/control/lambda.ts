import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { SNSClient } from '@aws-sdk/client-sns';
import { CLIENT_OPTIONS } from '../../shared/aws/client-options.ts';
import { lambdaRuntime } from '../../shared/aws/lambda-runtime.ts';
import type { SqsHandler } from '../../shared/aws/sqs-handler.ts';
import { createControlHandler } from './handler.ts';

export const handler: SqsHandler = createControlHandler({
  ...lambdaRuntime('control'),
  events: new EventBridgeClient(CLIENT_OPTIONS),
  lambda: new LambdaClient(CLIENT_OPTIONS),
  sns: new SNSClient(CLIENT_OPTIONS),
});
