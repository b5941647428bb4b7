import type { Json } from '../json/exact-json.ts';
import { anchorOf, follow, stepsOf } from '../json/path.ts';
import type { Budget } from './budget.ts';

/** Where a rule stands in one event. */
export interface Scope {
  readonly event: Json;
  /** The element inside `each`, and the event outside it. */
  readonly current: Json;
  /** The path of `current`, for reasons. Empty outside `each`. */
  readonly location: string;
  readonly budget: Budget;
}

export function compilePath(path: string): (scope: Scope) => Json | undefined {
  const steps = stepsOf(path);
  return anchorOf(path) === '$' ? (scope) => follow(scope.event, steps) : (scope) => follow(scope.current, steps);
}

/** A path as seen from the event: `skuId` inside an `each` becomes `order.items[2].skuId`. */
export function locate(scope: Scope, path: string): string {
  const anchor = anchorOf(path);
  if (anchor === '$' || scope.location === '') return path;
  if (anchor === '@') return scope.location + path.slice(1);
  return `${scope.location}${path.startsWith('[') ? '' : '.'}${path}`;
}
