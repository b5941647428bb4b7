import { type Config, type SubscriptionKey, subscriptionOf } from '../config/config.ts';
import { subscribes } from '../config/endpoint.ts';
import { subscriptionHealth } from '../health/health.ts';
import { type Counter, percentileMs } from './counts.ts';

/** Worst first. `recovered` and `removed` have failed within the window, and have succeeded or been deleted since. */
export const CONDITIONS = ['failing', 'slow', 'recovered', 'removed', 'healthy'] as const;

export interface Ranked {
  readonly counted: SubscriptionKey & Counter;
  readonly condition: (typeof CONDITIONS)[number];
  readonly p99Ms: number;
}

/**
 * Bad attempts weigh by their share of all attempts, so that a small merchant that is down comes before a large one that
 * fails once in a thousand. `config` must have each merchant that has failures.
 */
export function worstFirst(subscriptions: readonly (SubscriptionKey & Counter)[], config: Config): Ranked[] {
  const scored = subscriptions.map((counted) => {
    const { attempts, failures, slow, merchantUid, messageType, endpointUid } = counted;
    const condition = conditionOf(counted, config);
    return {
      counted,
      condition,
      p99Ms: percentileMs(counted, 0.99) ?? 0,
      group: CONDITIONS.indexOf(condition),
      weight: (condition === 'slow' ? slow : failures) ** 2 / attempts,
      name: `${merchantUid} ${messageType} ${endpointUid}`,
    };
  });
  return scored.sort(
    (a, b) => a.group - b.group || b.weight - a.weight || b.p99Ms - a.p99Ms || (a.name < b.name ? -1 : 1),
  );
}

function conditionOf(counted: SubscriptionKey & Counter, config: Config): Ranked['condition'] {
  const { failures, slow, endpointUid, messageType } = counted;
  if (failures === 0) return slow > 0 ? 'slow' : 'healthy';
  const subscription = subscriptionOf(config, counted);
  if (!subscription || !subscribes(subscription.endpoint, messageType)) return 'removed';
  if (subscriptionHealth(subscription.health, endpointUid, messageType)) return 'failing';
  // A timeout counts as both.
  return slow > failures ? 'slow' : 'recovered';
}
