import { type Json, parseJson } from '../json/exact-json.ts';
import { exceedsBytes, MAX_DATA_BYTES } from '../json/limits.ts';
import { Budget, TOO_LARGE } from './budget.ts';
import { compileFirstUnmet, describeUnmet } from './conditions.ts';
import { compileFields, writeValue } from './fields.ts';
import type { Condition, Rule } from './rule.ts';
import { RuleError } from './rule-error.ts';
import type { Scope } from './scope.ts';

export type LeftOut = { kind: 'filtered'; reason: string } | { kind: 'rejected'; reason: string };
export type Conversion = { kind: 'converted'; json: string } | LeftOut;

const conditionsOf = oncePerList(compileFirstUnmet);
const writerOf = oncePerList(compileFields);

/** Never throws. A rule is compiled on first use, so replace its `when` and `fields` rather than change them in place. */
export function convert(rule: Rule, data: Json): Conversion {
  try {
    const scope = scopeOf(data);
    const unmet = rule.when && conditionsOf(rule.when)(scope);
    if (unmet) return { kind: 'filtered', reason: describeUnmet(unmet, scope) };
    const json = rule.fields ? writerOf(rule.fields)(scope) : writeValue(data, 0);
    if (exceedsBytes(json, MAX_DATA_BYTES)) throw new RuleError(TOO_LARGE);
    return { kind: 'converted', json };
  } catch (error) {
    return rejection(error);
  }
}

/**
 * Tests converted data against one endpoint's conditions after another, and says why it is left out, if it is. They share
 * one rule's budget. Never throws.
 */
export function filterOn(json: string): (when: Condition[] | undefined) => LeftOut | undefined {
  let scope: Scope | undefined;
  return (when) => {
    if (!when) return undefined;
    try {
      scope ??= scopeOf(parseJson(json));
      const unmet = conditionsOf(when)(scope);
      return unmet && { kind: 'filtered', reason: describeUnmet(unmet, scope) };
    } catch (error) {
      return rejection(error);
    }
  };
}

function rejection(error: unknown): LeftOut {
  const cause = error instanceof RuleError ? error.message : `the rule cannot be applied: ${error}`;
  return { kind: 'rejected', reason: cause.charAt(0).toUpperCase() + cause.slice(1) };
}

function scopeOf(event: Json): Scope {
  return { event, current: event, location: '', budget: new Budget() };
}

function oncePerList<List extends object, Compiled>(compile: (list: List) => Compiled): (list: List) => Compiled {
  const cache = new WeakMap<List, Compiled>();
  return (list) => {
    const compiled = cache.get(list) ?? compile(list);
    cache.set(list, compiled);
    return compiled;
  };
}
