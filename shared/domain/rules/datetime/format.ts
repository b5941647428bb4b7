import { excerpt } from '../../json/excerpt.ts';
import { memoize } from '../../json/memoize.ts';
import { RuleError } from '../rule-error.ts';
import { MONTHS, WEEKDAYS } from './names.ts';

/** `clock` holds the zone's own time in its UTC fields. */
type Writer = (clock: Date, offsetMs: number) => string;

const pad = (value: number, width: number) => String(value).padStart(width, '0');

function offset(offsetMs: number, separator: string): string {
  const minutes = Math.round(Math.abs(offsetMs) / 60_000);
  return `${offsetMs < 0 ? '-' : '+'}${pad(Math.floor(minutes / 60), 2)}${separator}${pad(minutes % 60, 2)}`;
}

function oneOrTwoDigits(letter: string, read: (clock: Date) => number): Record<string, Writer> {
  return { [letter]: (clock) => String(read(clock)), [letter + letter]: (clock) => pad(read(clock), 2) };
}

/** The letters mean what they do in Java and Unicode date patterns. */
const WRITERS: Record<string, Writer> = {
  yyyy: (clock) => pad(clock.getUTCFullYear(), 4),
  yy: (clock) => pad(clock.getUTCFullYear() % 100, 2),
  ...oneOrTwoDigits('M', (clock) => clock.getUTCMonth() + 1),
  MMM: (clock) => String(MONTHS[clock.getUTCMonth()]).slice(0, 3),
  MMMM: (clock) => String(MONTHS[clock.getUTCMonth()]),
  ...oneOrTwoDigits('d', (clock) => clock.getUTCDate()),
  EEE: (clock) => String(WEEKDAYS[clock.getUTCDay()]).slice(0, 3),
  EEEE: (clock) => String(WEEKDAYS[clock.getUTCDay()]),
  ...oneOrTwoDigits('H', (clock) => clock.getUTCHours()),
  ...oneOrTwoDigits('h', (clock) => clock.getUTCHours() % 12 || 12),
  a: (clock) => (clock.getUTCHours() < 12 ? 'AM' : 'PM'),
  ...oneOrTwoDigits('m', (clock) => clock.getUTCMinutes()),
  ...oneOrTwoDigits('s', (clock) => clock.getUTCSeconds()),
  SSS: (clock) => pad(clock.getUTCMilliseconds(), 3),
  XXX: (_, offsetMs) => (offsetMs === 0 ? 'Z' : offset(offsetMs, ':')),
  XX: (_, offsetMs) => (offsetMs === 0 ? 'Z' : offset(offsetMs, '')),
  xxx: (_, offsetMs) => offset(offsetMs, ':'),
  Z: (_, offsetMs) => offset(offsetMs, ''),
};

const TOKEN = /'(?:[^']|'')*'|([A-Za-z])\1*|./gs;

export const compileFormat = memoize((format) => {
  const parts = Array.from(format.matchAll(TOKEN), ([token]) => compileToken(token));
  return (epochMs: number, offsetMs: number): string => {
    const clock = new Date(epochMs + offsetMs);
    const year = clock.getUTCFullYear();
    if (!(year >= 1 && year <= 9999)) throw new RuleError('is outside the years 1 to 9999');
    return parts.map((part) => (typeof part === 'string' ? part : part(clock, offsetMs))).join('');
  };
});

function compileToken(token: string): string | Writer {
  if (token === "'") throw new RuleError("a quote in the format is not closed; write '' for a quote itself");
  if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'") || "'";
  if (token === 'T' || !/[A-Za-z]/.test(token)) return token;
  const writer = WRITERS[token];
  if (writer) return writer;
  const known = Object.keys(WRITERS).join(' ');
  throw new RuleError(`${excerpt(token)} is not a format letter; use ${known}, and put other letters in 'quotes'`);
}
