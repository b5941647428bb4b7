import type { SubscriptionKey } from '../config/config.ts';

/** Of one request or one poll. An item that is larger by itself goes alone. */
export const MAX_BATCH_ITEMS = 500;
export const MAX_BATCH_BYTES = 1024 * 1024;

/** Asks a worker to send these blocked deliveries in one request. They stay in their backlog, so it may get lost. */
export interface ItemBatch extends Pick<SubscriptionKey, 'merchantUid' | 'endpointUid'> {
  readonly deliveryIds: readonly string[];
  /** The room that is left beside them goes to later events of their order keys. */
  readonly maxSize: number;
  /** Times that it was queued again because it did not fit. */
  readonly hops: number;
}
