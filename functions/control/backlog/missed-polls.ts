import type { BlockedEntry } from '../../../shared/aws/deliveries/backlog-index.ts';
import { PollLog } from '../../../shared/aws/deliveries/poll-log.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { type Config, subscriptionOf } from '../../../shared/domain/config/config.ts';
import { isPolled } from '../../../shared/domain/config/endpoint.ts';
import { awaitsPollSince, whyHeld } from '../../../shared/domain/delivery/gate.ts';
import { MINUTE_MS } from '../../../shared/domain/time.ts';

const DEFAULT_ALERT_AFTER_MINUTES = 15;

/** `oldest` has one entry of each backlog. Each tick at which one has waited too long, with no poll, counts as a failure. */
export async function noteMissedPolls(
  runtime: Runtime,
  config: Config,
  oldest: readonly BlockedEntry[],
): Promise<void> {
  const log = new PollLog(runtime, config);
  for (const entry of oldest) {
    const subscription = subscriptionOf(config, entry);
    if (!subscription || !isPolled(subscription.endpoint) || whyHeld(subscription)) continue;
    const { alertAfterMinutes = DEFAULT_ALERT_AFTER_MINUTES } = subscription.endpoint;
    const expectedSince = runtime.clock.now() - alertAfterMinutes * MINUTE_MS;
    if (awaitsPollSince(subscription, entry) <= expectedSince && (await log.lastPollAt(entry)) <= expectedSince)
      await log.noteMissed(entry, `no poll for over ${alertAfterMinutes} min`);
  }
}
