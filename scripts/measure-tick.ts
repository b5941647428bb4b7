// Counts what an idle stack asks of AWS each minute, in the sandbox.
import type { ConsumedCapacity } from '@aws-sdk/client-dynamodb';
import { MINUTE_MS } from '../shared/domain/time.ts';
import { startHarness } from '../test/support/harness.ts';
import { callTrap } from '../test/support/sdk-calls.ts';

const MINUTES = 10;
/** DynamoDB bills a read that finds nothing. */
const LEAST_UNITS = 0.5;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

for (const types of [0, 10]) {
  const trap = callTrap();
  const bmq = await startHarness({ instrument: trap });
  for (let n = 0; n < types; n++) await bmq.ok('PUT', `/v1/message-types/type-${n}`, { topic: `topic-${n}` });
  await bmq.advance(3 * MINUTE_MS);

  const counts: Record<string, number> = {};
  const count = (what: string, amount: number): void => {
    counts[what] = (counts[what] ?? 0) + amount;
  };
  trap.around = async ({ service, command, input }, send) => {
    if (service !== 'dynamo') {
      count(`${service} calls`, 1);
      return send();
    }
    const output = await send({ ...input, ReturnConsumedCapacity: 'TOTAL' });
    const [consumed]: ConsumedCapacity[] = [output.ConsumedCapacity].flat();
    count(/Get|Query/.test(command) ? 'read units' : 'write units', consumed?.CapacityUnits || LEAST_UNITS);
    return output;
  };
  for (let minute = 0; minute < MINUTES; minute++) await bmq.advance(MINUTE_MS);
  await bmq.close();
  const rates = Object.entries(counts).map(([what, total]) => `${total / MINUTES} ${what}`);
  console.log(`${types} message types, each minute: ${rates.sort().join(', ')}`);
}
