import { startLocalAws } from '../../sandbox/aws/local-aws.ts';
import { systemClock } from '../../shared/clock.ts';
import type { Backend } from './contract.ts';
import { FUNCTION_TIMEOUT_SECONDS, failMarked } from './function.ts';

/** The sandbox alone, or supplying DynamoDB and the mappings to another emulator. */
export async function sandboxBackend(external?: { endpoint: string }): Promise<Backend> {
  const aws = await startLocalAws({ port: 0, clock: systemClock, external });
  return {
    endpoint: aws.endpoint,
    dynamoEndpoint: aws.dynamoEndpoint,
    createFunction: (name) =>
      aws.addFunction(name, { timeoutMs: FUNCTION_TIMEOUT_SECONDS * 1000, handler: failMarked }),
    stop: aws.close,
  };
}
