import { type Counter, type Interface, percentileMs } from './counts.ts';

/** Worst first. */
export const CONDITIONS = ['failing', 'slow', 'healthy'] as const;

export interface Ranked extends Interface, Counter {
  readonly condition: (typeof CONDITIONS)[number];
  readonly p99Ms: number;
}

/**
 * Bad attempts weigh by their share of all attempts, so that a small merchant that is down comes before a large one that
 * fails once in a thousand.
 */
export function worstFirst(interfaces: readonly (Interface & Counter)[]): Ranked[] {
  const scored = interfaces.map((each) => {
    const condition = each.failures > 0 ? 'failing' : each.slow > 0 ? 'slow' : 'healthy';
    const ranked: Ranked = { ...each, condition, p99Ms: percentileMs(each, 0.99) ?? 0 };
    const weight = (each.failures || each.slow) ** 2 / each.attempts;
    const name = `${each.merchantId} ${each.messageType} ${each.endpointId}`;
    return { ranked, group: CONDITIONS.indexOf(condition), weight, name };
  });
  return scored
    .sort(
      (a, b) =>
        a.group - b.group || b.weight - a.weight || b.ranked.p99Ms - a.ranked.p99Ms || (a.name < b.name ? -1 : 1),
    )
    .map(({ ranked }) => ranked);
}
