import type { Json } from '../json/exact-json.ts';
import { excerpt } from '../json/excerpt.ts';

/** Why a rule cannot be used, or cannot convert a value, in words for an operator. */
export class RuleError extends Error {
  override readonly name = 'RuleError';
}

/** Puts the value and its path before a cause such as `is not a number`. Any other error stays as it is. */
export function aboutValue(error: unknown, value: Json, path?: string): unknown {
  if (!(error instanceof RuleError)) return error;
  return new RuleError(`${excerpt(value)}${path ? ` at ${path}` : ''} ${error.message}`);
}
