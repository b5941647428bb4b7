import { ExactNumber, type Json, parseJson, stringifyJson } from './exact-json.ts';

/** Plain objects move integer-like keys to the front; `fromPlain` puts them back where they were written. */
const writtenOrder = new WeakMap<object, string[]>();

/** Plain objects and arrays, for zod. A number stays an ExactNumber unless a JS number keeps its spelling. */
export function toPlain(value: Json): unknown {
  if (value instanceof ExactNumber) return String(Number(value.text)) === value.text ? Number(value.text) : value;
  if (Array.isArray(value)) return value.map(toPlain);
  if (!(value instanceof Map)) return value;
  const plain = Object.fromEntries(Array.from(value, ([key, member]) => [key, toPlain(member)]));
  writtenOrder.set(plain, [...value.keys()]);
  return plain;
}

export function parsePlain(text: string): unknown {
  return toPlain(parseJson(text));
}

/** Reads a value as `JSON.stringify` does (`toJSON`, undefined members left out), and also ExactNumbers and Maps. */
export function fromPlain(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean' || value instanceof ExactNumber) return value;
  if (typeof value === 'bigint' || Number.isFinite(value)) return new ExactNumber(String(value));
  if (typeof value !== 'object' || value === null) return null;
  if (Array.isArray(value)) return Array.from(value, fromPlain);
  if ('toJSON' in value && typeof value.toJSON === 'function') return fromPlain(value.toJSON());
  const members = new Map<string, Json>();
  for (const [key, member] of value instanceof Map ? value : entriesAsWritten(value)) {
    if (member !== undefined && typeof member !== 'function') members.set(key, fromPlain(member));
  }
  return members;
}

function entriesAsWritten(plain: object): Map<string, unknown> {
  const entries = new Map<string, unknown>(writtenOrder.get(plain)?.map((key) => [key, undefined]));
  for (const [key, member] of Object.entries(plain)) entries.set(key, member);
  return entries;
}

/** `JSON.stringify` that also writes ExactNumbers and Json Maps exactly. */
export function stringifyPlain(value: unknown, indent = 0): string {
  const json = fromPlain(value);
  return indent > 0 ? indented(json, ' '.repeat(indent), '\n') : stringifyJson(json);
}

function indented(value: Json, step: string, margin: string): string {
  const inner = margin + step;
  if (Array.isArray(value) && value.length > 0) {
    return `[${value.map((element) => inner + indented(element, step, inner))}${margin}]`;
  }
  if (value instanceof Map && value.size > 0) {
    const lines = Array.from(
      value,
      ([key, member]) => `${inner}${JSON.stringify(key)}: ${indented(member, step, inner)}`,
    );
    return `{${lines}${margin}}`;
  }
  return stringifyJson(value);
}
