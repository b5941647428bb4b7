import { Logger } from '@aws-lambda-powertools/logger';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { systemClock } from '../clock.ts';
import { CLIENT_OPTIONS, SQS_CLIENT_OPTIONS } from './client-options.ts';
import type { Runtime } from './runtime.ts';
import { readStack } from './stack.ts';

export function lambdaRuntime(serviceName: string): Runtime {
  return {
    stack: readStack(process.env),
    clock: systemClock,
    random: Math.random,
    log: new Logger({ serviceName }),
    dynamo: new DynamoDBClient(CLIENT_OPTIONS),
    sqs: new SQSClient(SQS_CLIENT_OPTIONS),
  };
}
