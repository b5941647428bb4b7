import type { Health } from '../health/health.ts';
import type { Catalog } from './catalog.ts';
import type { Endpoint } from './endpoint.ts';
import { idOf } from './identity.ts';
import type { Merchant } from './merchant.ts';
import type { MessageType } from './message-type.ts';

/** Configuration and health as they stood at one moment or later. */
export interface Config {
  readonly catalog: Catalog;
  /** Undefined for one that does not exist. Throws for one that was not asked for. */
  merchant(merchantId: string): Merchant | undefined;
  health(merchantId: string): Health;
}

/** One message type going to one endpoint, as they are configured now. */
export interface Subscription {
  readonly merchant: Merchant;
  readonly endpoint: Endpoint;
  readonly type: MessageType;
  /** Of the whole merchant. */
  readonly health: Health;
}

export interface SubscriptionKey {
  readonly merchantUid: string;
  readonly endpointUid: string;
  readonly messageType: string;
}

/** Undefined once the endpoint or its merchant has been deleted, even if the id is in use again. */
export function subscriptionOf(config: Config, key: SubscriptionKey): Subscription | undefined {
  const merchant = config.merchant(idOf(key.merchantUid));
  const endpoint = merchant?.endpoints.find(({ uid }) => uid === key.endpointUid);
  const type = config.catalog.type(key.messageType);
  if (merchant?.uid !== key.merchantUid || !endpoint || !type) return undefined;
  return { merchant, endpoint, type, health: config.health(merchant.id) };
}

/** Why `subscriptionOf` found nothing. */
export function whyGone(config: Config, { merchantUid, messageType }: SubscriptionKey): string {
  if (!config.catalog.type(messageType)) return 'its message type is unknown';
  return `its ${config.merchant(idOf(merchantUid))?.uid === merchantUid ? 'endpoint' : 'merchant'} was deleted`;
}
