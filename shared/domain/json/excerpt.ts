import { type Json, stringifyJson } from './exact-json.ts';

const MAX_EXCERPT_LENGTH = 60;

/** A value as a message shows it: short, on one line, and without what a list or an object holds. */
export function excerpt(value: Json): string {
  if (Array.isArray(value)) return 'a list';
  if (value instanceof Map) return 'an object';
  if (typeof value === 'string') return JSON.stringify(shorten(value));
  return shorten(stringifyJson(value));
}

function shorten(text: string): string {
  return text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;
}
