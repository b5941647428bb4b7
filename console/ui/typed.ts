import { type Json, JsonError, parseJson } from '../../shared/domain/json/exact-json.ts';
import { stringifyPlain, toPlain } from '../../shared/domain/json/plain.ts';

export function readJson(text: string): { json: Json; fault?: undefined } | { json?: undefined; fault: string } {
  try {
    return { json: parseJson(text) };
  } catch (error) {
    if (error instanceof JsonError) return { fault: error.message };
    throw error;
  }
}

export function indented(text: string): string {
  const { json } = readJson(text);
  return json === undefined ? text : stringifyPlain(json, 2);
}

/** A constant as an operator types it: JSON if it reads as JSON, and otherwise text. Nothing at all is no value. */
export function readValue(typed: string): unknown {
  const text = typed.trim();
  if (text === '') return undefined;
  const { json = text } = readJson(text);
  return toPlain(json);
}

/** Quotes text only where it would be read back as something else. */
export function writeValue(value: unknown): string {
  if (value === undefined) return '';
  const isPlainText = typeof value === 'string' && !/\p{Cc}/u.test(value) && readValue(value) === value;
  return isPlainText ? value : stringifyPlain(value);
}

/** Values with commas between them, which may be in quotes or, all together, in square brackets. */
export function readValues(typed: string): unknown[] {
  const whole = readValue(typed);
  if (Array.isArray(whole)) return whole;
  const parts = typed.match(/(?:"(?:[^"\\]|\\.)*"|[^,，])+/gs) ?? [];
  return parts.map(readValue).filter((value) => value !== undefined);
}

export function writeValues(values: readonly unknown[]): string {
  const needsQuotes = (value: unknown): boolean => typeof value === 'string' && /[,，"[]/.test(value);
  return values.map((value) => (needsQuotes(value) ? stringifyPlain(value) : writeValue(value))).join(', ');
}

/** Anything else stays text, which the schema refuses by name. */
export function readNumber(typed: string): number | string | undefined {
  const text = typed.normalize('NFKC').trim();
  if (text === '') return undefined;
  return /^-?(\d+(\.\d+)?|\d{1,3}([, ]\d{3})+)$/.test(text) ? Number(text.replaceAll(/[, ]/g, '')) : text;
}

export function readLines(typed: string): string[] {
  return typed
    .split(/[\n,;，；]/)
    .map((line) => line.trim())
    .filter(Boolean);
}
