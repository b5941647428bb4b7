import type { Definition, RolloutState } from './message-type.ts';

// Which merchants get a type, and by which rule. Both go by who receives, so a partner is judged by its own id.

/** A type with the version of its rule that converts one event. */
export interface Converter extends RolloutState {
  readonly name: string;
  readonly version: number;
  readonly definition: Definition;
}

/** Which rule made a delivery. */
export interface RuleOrigin {
  /** The type's version at the time. */
  readonly ruleVersion: number;
  /** Ask `revisionOf`. Left out for a type that has never had a rollout. */
  readonly ruleRevision?: number | undefined;
  /** Set if a rollout's rule stood in for that version's. */
  readonly rolloutId?: number | undefined;
}

/** Rises whenever the rule for any merchant may have changed: with each version, and each change to a rollout. */
export function revisionOf({ ruleVersion, ruleRevision = ruleVersion }: RuleOrigin): number {
  return ruleRevision;
}

export interface AppliedRule {
  readonly definition: Definition;
  readonly origin: RuleOrigin;
}

const sets = new WeakMap<readonly string[], ReadonlySet<string>>();

/** A list can name thousands, and is asked for each event. */
function isListed(merchantIds: readonly string[], merchantId: string): boolean {
  const set = sets.get(merchantIds) ?? new Set(merchantIds);
  sets.set(merchantIds, set);
  return set.has(merchantId);
}

export function isInAudience({ definition: { audience } }: Converter, merchantId: string): boolean {
  return audience === undefined || isListed(audience, merchantId);
}

/** The rollout's rule for a chosen merchant, and otherwise the type's own. Without `acceptedAt`, today's. */
export function ruleFor(type: Converter, merchantId: string | undefined, acceptedAt = Infinity): AppliedRule {
  const { version: ruleVersion, rollout, rolloutChanges } = type;
  const ruleRevision = rolloutChanges && ruleVersion + rolloutChanges.count;
  const isChosen = rollout && acceptedAt >= rollout.startedAt && isListed(rollout.merchants, merchantId ?? '');
  return isChosen
    ? { definition: rollout.definition, origin: { ruleVersion, ruleRevision, rolloutId: rollout.id } }
    : { definition: type.definition, origin: { ruleVersion, ruleRevision, rolloutId: undefined } };
}

/** Whether a second copy of an event that was accepted at this time could be converted otherwise than the first. */
export function mayChangeShape({ rollout, rolloutChanges }: RolloutState, acceptedAt: number): boolean {
  return rollout !== undefined || acceptedAt <= (rolloutChanges?.at ?? -Infinity);
}
