import type { Definition } from '../domain/config/message-type.ts';
import { exampleFaults } from './example-faults.ts';
import type { FieldError } from './problem.ts';

/** These say which event is which and whose it is, which cannot depend on who gets it. */
const SHARED_FIELDS = ['topic', 'merchantPath', 'idPath'] as const;

/** What keeps `next` from being rolled out beside a type's `current` definition. */
export function rolloutFaults(current: Definition, next: Definition): FieldError[] {
  const differing = SHARED_FIELDS.filter((field) => current[field] !== next[field]).map((field) => ({
    field,
    message: `a rollout cannot change it, and the type has ${current[field] === undefined ? 'none' : `"${current[field]}"`}`,
  }));
  return [...differing, ...exampleFaults(next)].map(({ field, message }) => ({
    field: `definition.${field}`,
    message,
  }));
}
