import { compareNumber, isInteger, parse } from 'lossless-json';
import { messageOf, PermanentError } from './errors.ts';

function numberOrDigits(text: string): number | string {
  const value = Number(text);
  const exact = isInteger(text)
    ? Number.isSafeInteger(value)
    : Number.isFinite(value) && compareNumber(text, String(value)) === 0;
  return exact ? value : text;
}

/** Like `JSON.parse`, except that a number which JavaScript would round stays the string that was sent. */
export function parseExactJson(text: string): unknown {
  try {
    return parse(text, null, { parseNumber: numberOrDigits, onDuplicateKey: ({ newValue }) => newValue });
  } catch (cause) {
    throw new PermanentError(`The message is not readable JSON: ${messageOf(cause)}`, { cause });
  }
}
