import type { Delivery } from '../delivery/delivery.ts';
import type { Config } from './config.ts';
import { idOf } from './identity.ts';
import type { Merchant } from './merchant.ts';

// A partner is a merchant whose endpoints also get another merchant's events. That other merchant is then its store.

export const MAX_PARTNERS = 5;

export function partnerIdsOf(store: Merchant | undefined): string[] {
  return store?.partners?.map(idOf) ?? [];
}

/** Those that still exist. A later owner of a partner's id is not one. */
export function partnersOf(store: Merchant, config: Pick<Config, 'merchant'>): Merchant[] {
  return (store.partners ?? []).flatMap((uid) => {
    const partner = config.merchant(idOf(uid));
    return partner?.uid === uid ? partner : [];
  });
}

/** The merchants that a delivery depends on: its receiver and, if that is a partner, the store. */
export function merchantIdsOf({ merchantUid, storeUid }: Pick<Delivery, 'merchantUid' | 'storeUid'>): string[] {
  return [merchantUid, storeUid ?? []].flat().map(idOf);
}

/** Whether a delivery is for a partner that its store no longer has. `config` must have its `merchantIdsOf`. */
export function isUnlinked(config: Config, { merchantUid, storeUid }: Delivery): boolean {
  if (storeUid === undefined) return false;
  const store = config.merchant(idOf(storeUid));
  return store?.uid !== storeUid || !store.partners?.includes(merchantUid);
}
