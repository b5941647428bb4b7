import { FINEST_MS, floorTo } from '../../domain/stats/tiers.ts';
import { MINUTE_MS } from '../../domain/time.ts';
import { Documents } from '../documents.ts';
import { Queues } from '../queues.ts';
import type { Runtime } from '../runtime.ts';
import { SAMPLE_ROW_LIFE_MS } from '../sample-rows.ts';

/** How far the workers' rows have been rolled up. Readers trust no block beyond it, so a crashed run leaves no trace. */
export interface Progress {
  /** Every block, of every tier, that ends by this time is final. */
  readonly until: number;
  /** Under heavy traffic, drafts hold the rows from `until` to here. Otherwise it equals `until`. */
  readonly draftedUntil: number;
  /** The start of the latest final block that was not empty. */
  readonly lastBlockAt: number;
}

export interface RollUpState extends Progress {
  /** When a run that was asked for is due. */
  readonly runAt?: number | undefined;
  /** CloudWatch has been told of everything before this. */
  readonly reportedUntil?: number | undefined;
}

const KEY = { pk: 'stats', sk: 'roll-up' };

export function isRunComing({ runAt = 0 }: RollUpState, now: number): boolean {
  return now < runAt + MINUTE_MS;
}

export class RollUpStates {
  readonly #documents: Documents;

  constructor(private readonly runtime: Runtime) {
    this.#documents = new Documents(runtime);
  }

  async get(): Promise<RollUpState> {
    return (await this.#documents.get<RollUpState>(KEY)) ?? this.#initial();
  }

  /** Answers with the state that `edit` was last given. */
  async update(edit: (state: RollUpState) => RollUpState): Promise<RollUpState> {
    const initial = this.#initial();
    const { before = initial } = await this.#documents.update<RollUpState>(KEY, (state = initial) => edit(state));
    return before;
  }

  /** Unless a run is coming anyway, so that however many ask, there is one chain of runs. */
  async requestRun(delayMs: number): Promise<void> {
    const now = this.runtime.clock.now();
    const before = await this.update((state) => (isRunComing(state, now) ? state : { ...state, runAt: now + delayMs }));
    if (!isRunComing(before, now)) await new Queues(this.runtime).control({ kind: 'roll-up' }, delayMs);
  }

  #initial(): RollUpState {
    const until = floorTo(this.runtime.clock.now() - SAMPLE_ROW_LIFE_MS, FINEST_MS);
    return { until, draftedUntil: until, lastBlockAt: 0 };
  }
}
