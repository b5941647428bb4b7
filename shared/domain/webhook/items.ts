import { digest } from '../digest.ts';
import type { WebhookMessage } from './profiles/profile.ts';

/** One entry of a batch or of a poll's answer, as JSON text. Only a partner's names its merchant, as in a single request. */
export function itemText({
  id,
  messageType,
  eventTime,
  merchantId,
  partnerId,
  orderGroup,
  data,
}: WebhookMessage): string {
  const head = JSON.stringify({
    id,
    type: messageType,
    timestamp: eventTime,
    merchantId: partnerId && merchantId,
    orderGroup,
  });
  return `${head.slice(0, -1)},"data":${data}}`;
}

export function itemsBody(items: readonly WebhookMessage[]): string {
  return `{"items":[${items.map(itemText).join(',')}]}`;
}

/** Messages for one endpoint, as the one message that is signed and sent. */
export function batchMessage(items: readonly [WebhookMessage, ...WebhookMessage[]]): WebhookMessage {
  const [{ eventTime, merchantId, partnerId }] = items;
  const id = `batch_${digest(
    items.map((item) => item.id),
    40,
  )}`;
  return {
    id,
    messageType: 'batch',
    eventId: id,
    eventTime,
    merchantId: partnerId ?? merchantId,
    data: itemsBody(items),
    items,
  };
}
