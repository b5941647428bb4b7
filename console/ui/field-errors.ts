import type { z } from 'zod';
import { check, type FieldError } from '../../shared/api/problem.ts';
import { capitalized, formatMoment } from './format.ts';

export function errorsOf(schema: z.ZodType, input: unknown, under?: string): FieldError[] {
  const result = check(schema, input);
  return 'errors' in result ? result.errors.map((error) => ({ ...error, field: under ?? error.field })) : [];
}

export const isUnder = (path: string, { field }: FieldError): boolean => `${field}.`.startsWith(`${path}.`);

const LABELS: Readonly<Record<string, string>> = {
  appKey: 'app key',
  dateOrder: 'date order',
  inputTimeZone: 'zone it arrives in',
  jddj: 'JDDJ',
  merchantId: 'merchant',
  messageType: 'message type',
  slowMs: 'time after which a reply is slow',
  timeoutMs: 'timeout',
  timeZone: 'time zone',
};

/** A message of the API with the console's labels and the browser's time zone. What it quotes, and a placeholder, stays as it is. */
export function inFormWords(message: string): string {
  const reworded = message.replaceAll(/"(?:[^"\\]|\\.)*"|\{\w+\}|(\d{4}-\d\d-\d\dT[\d:.]+Z)|\w+/g, (word, time) =>
    time ? formatMoment(time) : Object.hasOwn(LABELS, word) ? (LABELS[word] as string) : word,
  );
  return capitalized(reworded);
}

/** The API's message for a field, or plainer words where the field was only left empty. */
export function messageFor({ message }: FieldError, value: unknown): string {
  return value === '' ? 'Fill this in' : inFormWords(message);
}
