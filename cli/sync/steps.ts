import { ExactNumber } from '../../shared/domain/json/exact-json.ts';
import { stringifyPlain } from '../../shared/domain/json/plain.ts';
import { counted } from '../failure.ts';
import type { Desired } from './desired-state.ts';

/** Without values where they are secret. */
export interface Difference {
  readonly field: string;
  readonly from?: unknown;
  readonly to?: unknown;
}

/** One write. */
export interface Step {
  readonly kind: 'settings' | 'messageType' | 'rollout' | 'merchant' | 'endpoint';
  readonly merchantId?: string;
  readonly id: string;
  /** Undefined to delete. */
  readonly desired?: Desired<object>;
  /** As it was read. Undefined to create. */
  readonly version: number | undefined;
  readonly differences: readonly Difference[];
}

const SIGNS = { create: '+', update: '~', delete: '-' } as const;
type Action = keyof typeof SIGNS;

function actionOf({ desired, version }: Step): Action {
  if (!desired) return 'delete';
  return version === undefined ? 'create' : 'update';
}

export function nameOf({ kind, merchantId, id }: Step): string {
  if (kind === 'settings') return kind;
  return `${kind === 'messageType' ? 'message type' : kind} ${merchantId ? `${merchantId}/` : ''}${id}`;
}

/** The innermost parts in which two values differ. */
export function differences(from: unknown, to: unknown, path: readonly string[] = []): Difference[] {
  if (stringifyPlain([from]) === stringifyPlain([to]) && (from === undefined) === (to === undefined)) return [];
  const whole = [{ field: path.join('.'), from, to }];
  if (!isNested(from) || !isNested(to)) return whole;
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  const inner = keys.flatMap((key) => differences(before.get(key), after.get(key), [...path, key]));
  // The order of keys counts inside a rule's constants, but not among a resource's own fields.
  return inner.length > 0 || path.length === 0 ? inner : whole;
}

function isNested(value: unknown): value is object {
  if (Array.isArray(value)) return value.some(isNested);
  return typeof value === 'object' && value !== null && !(value instanceof ExactNumber);
}

export function summaryOf(steps: readonly Step[], dryRun: boolean): { value: object; lines: string[] } {
  const count = (action: Action): number => steps.filter((step) => actionOf(step) === action).length;
  const [created, updated, deleted] = [count('create'), count('update'), count('delete')];
  const changes = steps.map((step) => {
    const { kind, merchantId, id, differences } = step;
    return { action: actionOf(step), kind, merchantId, id, differences };
  });
  const total = dryRun
    ? `Would make ${counted(steps.length, 'change')}: create ${created}, update ${updated}, delete ${deleted}.`
    : `Created ${created}, updated ${updated}, deleted ${deleted}.`;
  return {
    value: { dryRun, created, updated, deleted, changes },
    lines: [...steps.flatMap(linesOf), steps.length > 0 ? total : 'No changes.'],
  };
}

function linesOf(step: Step): string[] {
  const shown = (value: unknown): string => (value === undefined ? '(none)' : stringifyPlain(value));
  const change = ({ from, to }: Difference): string => {
    if (from === undefined && to === undefined) return '(secret)';
    return step.version === undefined ? shown(to) : `${shown(from)} -> ${shown(to)}`;
  };
  return [
    `${SIGNS[actionOf(step)]} ${nameOf(step)}`,
    ...step.differences.map((difference) => `    ${difference.field}: ${change(difference)}`),
  ];
}
