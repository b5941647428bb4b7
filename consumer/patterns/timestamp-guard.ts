import { PermanentError } from '../core/errors.ts';
import { createGuard, type Guard } from './guard.ts';

/** A `Date`, ISO 8601 text with a zone, or epoch milliseconds. */
export type Timestamp = Date | string | number | bigint;

export interface TimestampGuardOptions {
  /** In PostgreSQL a `timestamptz`, or a `bigint` for epoch times. @default 'event_time' */
  readonly column?: string;
}

const ZONED = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(?:Z|([+-]\d\d):?(\d\d)?)$/i;

/** Microseconds, because databases stamp rows with them and a `Date` would make two such updates equal. */
function epochMicros(text: string): bigint | undefined {
  if (/^\d{1,19}$/.test(text)) return BigInt(text) * 1_000n;
  const [, date, time, fraction = '', hours = '+00', minutes = '00'] = ZONED.exec(text) ?? [];
  const epochMs = Date.parse(`${date}T${time}${hours}:${minutes}`);
  if (!date || Number.isNaN(epochMs)) return undefined;
  return BigInt(epochMs) * 1_000n + BigInt(fraction.padEnd(6, '0').slice(0, 6));
}

/** Keeps the newest update and drops older ones. It never sees a gap, so each update must carry the whole state. */
export function timestampGuard({ column = 'event_time' }: TimestampGuardOptions = {}): Guard<Timestamp> {
  return createGuard(column, (timestamp) => {
    const text = String(timestamp instanceof Date ? timestamp.toJSON() : timestamp).trim();
    const incoming = epochMicros(text);
    if (incoming === undefined) {
      throw new PermanentError(`${JSON.stringify(text)} is neither ISO 8601 with a time zone nor epoch milliseconds`);
    }
    return {
      value: typeof timestamp === 'number' || typeof timestamp === 'bigint' ? timestamp : text,
      against(stored) {
        if (stored === undefined) return 'applied';
        const current = epochMicros(stored);
        if (current === undefined) throw new TypeError(`${column} holds ${stored}, which is not a time with a zone`);
        if (current === incoming) return 'duplicate';
        return current < incoming ? 'applied' : 'stale';
      },
    };
  });
}
