import { shapeOf } from '../../shared/aws/deliveries/corrections.ts';
import { idOf } from '../../shared/domain/config/identity.ts';
import type { Delivery, DeliveryContent } from '../../shared/domain/delivery/delivery.ts';
import { haveSameSource } from '../../shared/domain/delivery/payload.ts';
import type { Batch } from './batch.ts';

// A rollout can change between two copies of one event. An endpoint's own record keeps its body, and this keeps a
// merchant's other endpoints to the same one.

/** Only a merchant with several endpoints, and only while a copy from before the last change is still known as one. */
export function mayHaveOtherShape({ config, runtime }: Batch, { messageType, merchantUid }: Delivery): boolean {
  const changedAt = config.catalog.type(messageType)?.rolloutChanges?.at ?? -Infinity;
  const { length = 0 } = config.merchant(idOf(merchantUid))?.endpoints ?? {};
  return length > 1 && runtime.clock.now() - changedAt < config.catalog.retention.deliveredMs;
}

/** A new delivery in the shape in which its merchant has the event already, if it has. */
export async function inFirstShape({ updater }: Batch, content: DeliveryContent): Promise<DeliveryContent> {
  const { topic, messageType } = content.delivery;
  const earlier = (await updater.store.ofEvent(content.delivery)).find(
    ({ delivery, state, payload }) =>
      delivery.topic === topic &&
      delivery.messageType === messageType &&
      delivery.corrects === undefined &&
      state.erasedAt === undefined &&
      haveSameSource(payload, content.payload),
  );
  if (!earlier) return content;
  const { payload, ...made } = shapeOf(earlier);
  return { delivery: { ...content.delivery, ...made }, payload };
}
