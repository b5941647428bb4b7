import { PermanentError } from '../core/errors.ts';
import { createGuard, type Guard } from './guard.ts';

export type State = string | number;

export interface StateGuardOptions {
  /** @default 'status' */
  readonly column?: string;
  /** The state, or states, in which a row is created. */
  readonly initial: State | readonly State[];
  /** For each state, those that may follow it directly. Final states can be left out. */
  readonly transitions: Readonly<Record<State, readonly State[]>>;
}

/** Applies a state that follows the current one, waits for one further ahead, and drops one that cannot come any more. */
export function stateGuard({ column = 'status', initial, transitions }: StateGuardOptions): Guard<State> {
  // `undefined` stands for a row that does not exist yet.
  const next = new Map<string | undefined, string[]>([[undefined, [initial].flat().map(String)]]);
  for (const [state, following] of Object.entries(transitions)) next.set(state, following.map(String));

  const ahead = new Map<string | undefined, Set<string>>();
  function explore(state: string | undefined, path: readonly unknown[]): Set<string> {
    if (path.includes(state)) {
      throw new RangeError(`${state} can follow itself, so a late message looks like a new one; use versionGuard`);
    }
    const reached =
      ahead.get(state) ?? new Set(next.get(state)?.flatMap((step) => [step, ...explore(step, [...path, state])]));
    ahead.set(state, reached);
    return reached;
  }
  for (const state of next.keys()) explore(state, []);

  return createGuard(column, (value) => {
    const incoming = String(value);
    if (!ahead.has(incoming)) throw new PermanentError(`${JSON.stringify(incoming)} is not a known ${column}`);
    return {
      value,
      against(stored) {
        const reachable = ahead.get(stored);
        if (!reachable) throw new TypeError(`${column} holds ${stored}, which is not a known state`);
        if (stored === incoming) return 'duplicate';
        if (next.get(stored)?.includes(incoming)) return 'applied';
        return reachable.has(incoming) ? 'gap' : 'stale';
      },
    };
  });
}
