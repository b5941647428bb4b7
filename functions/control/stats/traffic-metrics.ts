import { Blocks } from '../../../shared/aws/stats/blocks.ts';
import { RollUpStates } from '../../../shared/aws/stats/roll-up-state.ts';
import { Counts, percentileMs } from '../../../shared/domain/stats/counts.ts';
import { cover } from '../../../shared/domain/stats/tiers.ts';
import { HOUR_MS } from '../../../shared/domain/time.ts';
import type { ControlRuntime } from '../runtime.ts';

/** Emits what was rolled up since the last call. The period is claimed first, so that no attempt is counted twice. */
export async function emitTrafficMetrics(runtime: ControlRuntime): Promise<void> {
  if (!runtime.metrics) return;
  const {
    reportedUntil = 0,
    until,
    lastBlockAt,
  } = await new RollUpStates(runtime).update((state) =>
    state.reportedUntil === state.until ? state : { ...state, reportedUntil: state.until },
  );
  const blocks = cover(Math.max(reportedUntil, until - HOUR_MS), until).filter(({ from }) => from <= lastBlockAt);
  const counts = new Counts();
  await new Blocks(runtime).read(blocks, 'types', (packed) => counts.addPacked(packed));
  const total = counts.total();
  runtime.metrics({
    Attempts: total.attempts,
    Failures: total.failures,
    SlowAttempts: total.slow,
    Rejections: total.rejections,
    LatencyP50: percentileMs(total, 0.5),
    LatencyP99: percentileMs(total, 0.99),
  });
}
