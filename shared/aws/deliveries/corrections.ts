import { type RuleOrigin, revisionOf } from '../../domain/config/applied-rule.ts';
import { type DeliveryContent, deliveryId } from '../../domain/delivery/delivery.ts';
import type { DeliveryReferences } from '../../domain/delivery/references.ts';
import type { KnownDelivery, StoredDelivery } from './delivery-store.ts';
import type { DeliveryUpdater } from './delivery-updater.ts';

/** All that a delivery has from the rule that made it. */
export type Shape = RuleOrigin & DeliveryReferences & Pick<DeliveryContent, 'payload'>;

export function shapeOf({ delivery, payload }: DeliveryContent): Shape {
  const { ruleVersion, ruleRevision, rolloutId, references, unsentReferences } = delivery;
  return { ruleVersion, ruleRevision, rolloutId, references, unsentReferences, payload };
}

/** Of an event's deliveries, the one for this type and endpoint that the latest rule made. */
export function latestLike(
  { delivery }: DeliveryContent,
  ofEvent: readonly StoredDelivery[],
): StoredDelivery | undefined {
  return ofEvent
    .filter((other) => deliveryId(other.delivery) === deliveryId(delivery))
    .sort((a, b) => revisionOf(a.delivery) - revisionOf(b.delivery))
    .at(-1);
}

/**
 * Sends what a later rule makes of the same event, under an id that depends on that rule's revision. So a receiver does
 * not take it for a duplicate, and a second run does not send it twice.
 *
 * The correction starts before the original is stopped, so a caller that dies in between loses nothing. With
 * `unlessCalled` it is the other way round, because two calls would be worse than none: an original that may have arrived
 * gets no correction, and the answer is false. Either way the next call finishes what was left.
 */
export async function correct(
  updater: DeliveryUpdater,
  original: StoredDelivery,
  { payload, ...made }: Shape,
  unlessCalled = false,
): Promise<boolean> {
  const wanted = deliveryId(original.delivery, revisionOf(made));
  const id = unlessCalled ? await replace(updater, original, wanted, true) : (replacementOf(original) ?? wanted);
  if (id === undefined) return false;
  const delivery = { ...original.delivery, ...made, id, corrects: original.delivery.id };
  await updater.apply({ delivery, payload }, { kind: 'start' });
  if (!unlessCalled) await replace(updater, original, id);
  return true;
}

/** Stops a delivery in favour of its correction. Answers with the correction that it names afterwards, if any. */
export async function replace(
  updater: DeliveryUpdater,
  original: StoredDelivery,
  correctionId: string,
  unlessCalled = false,
): Promise<string | undefined> {
  const stop = { reason: `it was replaced by ${correctionId}`, cause: 'outdated', replacedBy: correctionId } as const;
  return replacementOf((await updater.apply(original, { kind: 'stop', stop, unlessCalled })).known);
}

function replacementOf({ state }: KnownDelivery): string | undefined {
  return state?.phase.is === 'dead' ? state.phase.replacedBy : undefined;
}
