import type { z } from 'zod';
import { check, type FieldError } from '../../shared/api/problem.ts';
import { capitalized } from './format.ts';

export function errorsOf(schema: z.ZodType, input: unknown, under?: string): FieldError[] {
  const result = check(schema, input);
  return 'errors' in result ? result.errors.map((error) => ({ ...error, field: under ?? error.field })) : [];
}

export const isUnder = (path: string, { field }: FieldError): boolean => `${field}.`.startsWith(`${path}.`);

/** The API's message for a field, or plainer words where the field was only left empty. */
export function messageFor({ message }: FieldError, value: unknown): string {
  return value === '' ? 'Fill this in' : capitalized(message);
}
