import type { MessageType } from '../config/message-type.ts';

/** `current` is the type's own rule, and `next` the rollout's. */
export type RolloutSide = 'current' | 'next';
export type RolloutMeasure = 'attempts' | 'failures' | 'filtered' | 'rejected';

export function rolloutCounter({ name, rollout }: MessageType, side: RolloutSide, measure: RolloutMeasure): string {
  return [name, rollout?.id, side, measure].join('#');
}

/** Where something that a rule made is counted. Undefined if its type has no rollout, or an earlier rollout made it. */
export function counterFor(
  type: MessageType | undefined,
  { rolloutId }: { readonly rolloutId?: number | undefined },
  measure: RolloutMeasure,
): string | undefined {
  if (!type?.rollout || (rolloutId ?? type.rollout.id) !== type.rollout.id) return undefined;
  return rolloutCounter(type, rolloutId === undefined ? 'current' : 'next', measure);
}
