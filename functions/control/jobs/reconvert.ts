import { correct, latestLike, replace } from '../../../shared/aws/deliveries/corrections.ts';
import type { StoredDelivery } from '../../../shared/aws/deliveries/delivery-store.ts';
import type { DeliveryUpdater } from '../../../shared/aws/deliveries/delivery-updater.ts';
import { revisionOf, ruleFor } from '../../../shared/domain/config/applied-rule.ts';
import type { Subscription } from '../../../shared/domain/config/config.ts';
import { isAtMostOnce } from '../../../shared/domain/delivery/delivery.ts';
import { MAX_PACKED_BYTES, packPayload, unpackPayload } from '../../../shared/domain/delivery/payload.ts';
import { deliveryReferences } from '../../../shared/domain/delivery/references.ts';
import { mayHaveArrived } from '../../../shared/domain/delivery/state.ts';
import { referencesIn } from '../../../shared/domain/events/search-values.ts';
import type { JobRequest } from '../../../shared/domain/jobs/job.ts';
import { parseJson } from '../../../shared/domain/json/exact-json.ts';
import { convert, filterOn } from '../../../shared/domain/rules/convert.ts';

/**
 * Brings one delivery in line with the rule that its merchant has now, and answers with whether there was anything to do. What the
 * rule converts differently gets a correction. What it no longer sends at all is discarded, unless it was delivered.
 */
export async function reconvert(
  updater: DeliveryUpdater,
  { dryRun, includeAtMostOnce, includeDiscarded }: JobRequest,
  stored: StoredDelivery,
  subscription: Subscription | undefined,
  matchesStatus: boolean,
): Promise<boolean> {
  const { delivery, state } = stored;
  const { cause, replacedBy } = state.phase.is === 'dead' ? state.phase : {};
  // One that names a correction is looked at whatever its status: the step that replaced it may have died halfway.
  if (!subscription || !(matchesStatus || replacedBy) || (cause === 'discarded' && !includeDiscarded)) return false;
  if (state.erasedAt !== undefined || cause === 'cancelled') return false;
  const { type, merchant, endpoint } = subscription;
  const { definition, origin } = ruleFor(type, merchant.id);
  const isCurrent = revisionOf(origin) === revisionOf(delivery) && origin.rolloutId === delivery.rolloutId;
  if (isCurrent || definition.topic !== delivery.topic) return false;

  const { source, data } = unpackPayload(stored.payload);
  const parsed = parseJson(source);
  const converted = convert(definition, parsed);
  const isSame = converted.kind === 'converted' && converted.json === data;
  if (isSame && cause !== 'outdated') return false;
  // One that was corrected before is judged by that correction, which the job meets too.
  const latest = latestLike(stored, await updater.store.ofEvent(delivery));
  if (latest && latest.delivery.id !== delivery.id) {
    // The step that started the correction may have died before it stopped this one.
    const wasLeftRunning = latest.delivery.corrects === delivery.id && state.phase.is !== 'delivered' && !replacedBy;
    if (wasLeftRunning && !dryRun) await replace(updater, stored, latest.delivery.id);
    return wasLeftRunning;
  }

  const leftOut = converted.kind === 'converted' ? filterOn(converted.json)(endpoint.when) : undefined;
  const conversion = leftOut ?? converted;
  const payload = conversion.kind === 'converted' ? packPayload({ source, data: conversion.json }) : undefined;
  if (conversion.kind !== 'converted' || !payload || payload.length > MAX_PACKED_BYTES) {
    if (state.phase.is === 'delivered' || cause === 'outdated') return false;
    const verb = conversion.kind === 'filtered' ? 'filters it out' : 'rejects it';
    const rule = origin.rolloutId === undefined ? `version ${type.version} of its rule` : "the rollout's rule";
    const reason = `it was discarded, since ${leftOut ? "its endpoint's when" : rule} ${verb}`;
    const stop = { reason, cause: 'outdated' } as const;
    return dryRun || (await updater.apply(stored, { kind: 'stop', stop })).change !== 'none';
  }

  const unlessCalled = isAtMostOnce(delivery, type) && !includeAtMostOnce;
  if (unlessCalled && mayHaveArrived(state) && !replacedBy) return false;
  const references = deliveryReferences(
    referencesIn(parsed, type.definition.referencePaths),
    definition,
    conversion.json,
  );
  return dryRun || correct(updater, stored, { ...origin, payload, ...references }, unlessCalled);
}
