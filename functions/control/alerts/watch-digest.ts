import { type ActiveSubject, AlertStore } from '../../../shared/aws/alerts/alert-store.ts';
import { MerchantStore } from '../../../shared/aws/merchant-store.ts';
import { PLATFORM } from '../../../shared/domain/alerts/alert.ts';
import { digestedAt, digestFinding, type FailingMerchant } from '../../../shared/domain/alerts/digest-finding.ts';
import type { Catalog } from '../../../shared/domain/config/catalog.ts';
import { isMuted } from '../../../shared/domain/config/merchant.ts';
import type { ControlRuntime } from '../runtime.ts';
import { evaluatePlatform } from './platform.ts';
import { DIGEST_SUBJECT } from './subjects.ts';

/** Tells the engineers in one text of the merchants that are too many to tell of one by one. */
export async function watchDigest(
  runtime: ControlRuntime,
  catalog: Catalog,
  active: readonly ActiveSubject[],
): Promise<void> {
  const subjects = active.filter(({ scope, isOpen }) => scope !== PLATFORM && isOpen);
  const alerts = (await new AlertStore(runtime).latest(subjects)).filter(({ resolved }) => !resolved);
  const isActive = active.some(({ scope, name }) => scope === PLATFORM && name === DIGEST_SUBJECT.name);
  if (!isActive && !alerts.some(digestedAt)) return;

  const now = runtime.clock.now();
  const stored = await new MerchantStore(runtime).getMany(alerts.map(({ scope }) => scope));
  const merchants = new Map(stored.map((merchant) => [merchant.id, merchant]));
  const failing = alerts.flatMap((alert): FailingMerchant[] => {
    const merchant = merchants.get(alert.scope);
    if (!merchant) return [];
    const uids = alert.trouble.affected?.flatMap(({ endpointUid, isFailing }) => (isFailing ? endpointUid : []));
    return [{ alert, urls: merchant.endpoints.flatMap(({ uid, url }) => (uids?.includes(uid) && url) || []) }];
  });
  const isHeard = ({ alert }: FailingMerchant): boolean =>
    ![alert.mute, merchants.get(alert.scope)?.mutes.operator].some((mute) => isMuted(mute, now));
  await evaluatePlatform(runtime, catalog, DIGEST_SUBJECT.name, (_, current) => {
    const finding = digestFinding(failing.filter(isHeard), current, now);
    if (typeof finding !== 'object' || !('resolution' in finding)) return finding;
    // Muting the merchants ends the digest too, but is no recovery.
    const withMuted = digestFinding(failing, current, now);
    return typeof withMuted === 'object' && 'resolution' in withMuted ? withMuted : 'lapsed';
  });
}
