import { z } from 'zod';
import { ExactNumber } from '../domain/json/exact-json.ts';
import { parseWrittenTime } from '../domain/rules/datetime/parse.ts';
import { RuleError } from '../domain/rules/rule-error.ts';
import { SECOND_MS } from '../domain/time.ts';
import { expected } from './fields.ts';

const A_TIME = 'a time such as 2026-01-02T03:04:05Z or 2026-01-02T11:04:05+08:00';

/** A time as people write it, in epoch milliseconds. */
export const momentSchema = z
  .preprocess(
    (input: string | number | ExactNumber) =>
      typeof input === 'number' || input instanceof ExactNumber ? String(input) : input,
    z.string({ error: ({ input }) => expected(A_TIME, input) }),
  )
  .transform((text, { issues }) => {
    const read = readMoment(text.trim());
    if (typeof read === 'number') return read;
    issues.push({ code: 'custom', input: text, message: `${expected(A_TIME, text)}, which ${read.fault}` });
    return z.NEVER;
  })
  .meta({
    type: 'string',
    description: 'A time with its offset, a date (its start in UTC), or epoch seconds or milliseconds',
  });

export const periodShape = { since: momentSchema.optional(), until: momentSchema.optional() };

function readMoment(text: string): number | { fault: string } {
  if (/^(0|\d{10})(\.\d+)?$/.test(text)) return Math.floor(Number(text) * SECOND_MS);
  if (/^\d{13}(\.\d+)?$/.test(text)) return Math.floor(Number(text));
  try {
    const { clockMs, hasTime, offsetMs } = parseWrittenTime(text);
    return hasTime && offsetMs === undefined ? { fault: 'names no time zone' } : clockMs - (offsetMs ?? 0);
  } catch (error) {
    // What follows the semicolon is advice for the author of a rule.
    if (error instanceof RuleError) return { fault: error.message.replace(/;.*/, '') };
    throw error;
  }
}
