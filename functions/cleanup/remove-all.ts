import {
  deleteMapping,
  deleteQueue,
  deleteRule,
  type ProvisioningRuntime,
  takeInventory,
} from '../../shared/aws/provisioned.ts';
import type { Runtime } from '../../shared/aws/runtime.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';

export type CleanupRuntime = ProvisioningRuntime & Runtime;

const ROUND_PAUSE_MS = SECOND_MS;

/**
 * Deletes every rule, mapping and queue that the stack made at run time. It keeps looking for the settling time, since
 * a last invocation of the deleted control function may still be making one, and SQS lists a new queue late.
 */
export async function removeAll(runtime: CleanupRuntime, deadline: number): Promise<void> {
  const { clock, stack } = runtime;
  const settledAt = clock.now() + stack.settleMs;
  for (; ; await clock.sleep(ROUND_PAUSE_MS)) {
    const lookedAt = clock.now();
    const obstacle = await removeListed(runtime, deadline).catch((error: Error) => `${error.name}: ${error.message}`);
    if (obstacle === undefined && lookedAt >= settledAt) return;
    if (clock.now() + ROUND_PAUSE_MS >= deadline) {
      throw new Error(`Resources made at run time remain (${obstacle}). Destroy the stack again to go on.`);
    }
  }
}

/** One at a time, which stays under the control planes' rates. Answers with what kept this round from being the last. */
async function removeListed(runtime: CleanupRuntime, deadline: number): Promise<string | undefined> {
  const { rules, mappings, queues } = await takeInventory(runtime);
  const removals = [
    ...[...rules.keys()].map((name) => () => deleteRule(runtime, name)),
    ...[...mappings.values()].flat().map((mapping) => () => deleteMapping(runtime, mapping)),
    ...[...queues].map((name) => () => deleteQueue(runtime, name)),
  ];
  let obstacle = removals.length > 0 ? `${removals.length} were still listed` : undefined;
  for (const remove of removals) {
    if (runtime.clock.now() >= deadline) break;
    await remove().catch((error: Error) => {
      obstacle = `${error.name}: ${error.message}`;
    });
  }
  return obstacle;
}
