import { contractSuite } from '../contract/contract.ts';
import { DYNALITE_DEVIATIONS, LOCALSTACK_DEVIATIONS } from '../contract/deviations.ts';
import { sandboxBackend } from '../contract/sandbox-backend.ts';
import { startLocalStack } from '../support/localstack.ts';

// LocalStack's Lambda needs Docker and its DynamoDB is DynamoDB Local, so the sandbox supplies those two.
contractSuite(
  async () => {
    const localStack = await startLocalStack();
    const sandbox = await sandboxBackend(localStack);
    return { ...sandbox, stop: () => sandbox.stop().finally(localStack.stop) };
  },
  { ...LOCALSTACK_DEVIATIONS, ...DYNALITE_DEVIATIONS },
);
