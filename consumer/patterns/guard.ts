import { NeedRetry, OrderingGap } from '../core/errors.ts';
import type { Row, Values } from './row.ts';

export type GuardAnswer = 'applied' | 'duplicate' | 'stale' | 'gap';

/** The columns to set, or a function from the current row to them. */
export type Update = Values | ((current: Values | undefined) => Values | Promise<Values>);

export interface Guard<Position> {
  /** Writes the update if it is next in order. Throws `OrderingGap` on a gap, so that the message comes back. */
  apply(row: Row, position: Position, update?: Update): Promise<Exclude<GuardAnswer, 'gap'>>;
  /** The same, but a gap is an answer too. A handler that returns it has the message delivered again. */
  tryApply(row: Row, position: Position, update?: Update): Promise<GuardAnswer>;
}

/** Where an update stands: what to store for it, and how it relates to what a row has stored. */
interface Placement {
  readonly value: unknown;
  against(stored: string | undefined): GuardAnswer;
}

const MAX_LOST_RACES = 10;

export function createGuard<Position>(column: string, place: (position: Position) => Placement): Guard<Position> {
  async function tryApply(row: Row, position: Position, update: Update = {}): Promise<GuardAnswer> {
    const { value, against } = place(position);
    for (let race = 0; race < MAX_LOST_RACES; race++) {
      const snapshot = await row.read(column);
      const answer = against(snapshot.position);
      if (answer !== 'applied') return answer;
      const values = typeof update === 'function' ? await update(snapshot.current) : update;
      if (await snapshot.write({ ...values, [column]: value })) return answer;
    }
    throw new NeedRetry(`Other writers kept changing ${column}`);
  }

  return {
    tryApply,
    async apply(row, position, update) {
      const answer = await tryApply(row, position, update);
      if (answer === 'gap')
        throw new OrderingGap(`An update before ${column} ${place(position).value} has not arrived`);
      return answer;
    },
  };
}
