import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { CLIENT_OPTIONS } from '../../shared/aws/client-options.ts';
import { lambdaRuntime } from '../../shared/aws/lambda-runtime.ts';
import { SOURCES_ENVIRONMENT_NAME } from '../../shared/aws/sources.ts';
import type { SqsHandler } from '../../shared/aws/sqs-handler.ts';
import { createForwardHandler } from './handler.ts';

export const handler: SqsHandler = createForwardHandler({
  ...lambdaRuntime('forward'),
  events: new EventBridgeClient(CLIENT_OPTIONS),
  sources: JSON.parse(process.env[SOURCES_ENVIRONMENT_NAME] as string),
});
