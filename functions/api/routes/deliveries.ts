import pMap from 'p-map';
import {
  type DeliveryView,
  deliveryDetailSchema,
  deliveryFilterShape,
  deliverySchema,
  waitingSchema,
} from '../../../shared/api/deliveries.ts';
import { nameSchema } from '../../../shared/api/fields.ts';
import type { Caller } from '../../../shared/api/keys.ts';
import type { DeliveryRecord } from '../../../shared/aws/deliveries/delivery-item.ts';
import { DeliveryLog } from '../../../shared/aws/deliveries/delivery-log.ts';
import { DeliveryStore, type StoredDelivery } from '../../../shared/aws/deliveries/delivery-store.ts';
import { DeliveryUpdater } from '../../../shared/aws/deliveries/delivery-updater.ts';
import { type Config, subscriptionOf, whyGone } from '../../../shared/domain/config/config.ts';
import { isUnlinked, merchantIdsOf } from '../../../shared/domain/config/partners.ts';
import { unpackPayload } from '../../../shared/domain/delivery/payload.ts';
import { isCancelled, UNLINKED } from '../../../shared/domain/delivery/state.ts';
import { isWithheld, statusOf } from '../../../shared/domain/delivery/status.ts';
import { itemText } from '../../../shared/domain/webhook/items.ts';
import { profileOf } from '../../../shared/domain/webhook/profiles/profiles.ts';
import { webhookMessage } from '../../../shared/domain/webhook/request.ts';
import { attemptView, deliveryView, waitsFor } from '../delivery-view.ts';
import { requireOwn } from '../http/dispatch.ts';
import { listRoute, mapPage, withinBytes } from '../http/list-route.ts';
import { ApiError, found } from '../http/problem.ts';
import { ADMIN_OR_OWNER, type Route, route } from '../http/route.ts';
import { endpointOf } from '../merchants/edit.ts';
import type { Services } from '../services.ts';

const PATH = '/v1/merchants/{merchantId}/deliveries';
/** Bounds what is in memory. Where there are many attempts, a page is cut shorter still. */
const MAX_PAGE = 500;

const SET_OF = { retrying: 'unfinished', held: 'unfinished', delivered: 'all', dead: 'dead' } as const;

export function deliveryRoutes(services: Services): Route[] {
  const { runtime } = services;
  const view = (record: DeliveryRecord, config: Config, { role }: Caller): DeliveryView =>
    deliveryView(record, config, services.now(), role !== 'admin');

  async function load({
    merchantId,
    deliveryId,
  }: {
    merchantId: string;
    deliveryId: string;
  }): Promise<{ stored: StoredDelivery; config: Config }> {
    const config = await services.config(merchantId);
    const merchantUid = await services.logUid(merchantId, config);
    const stored = found(await new DeliveryStore(runtime).get(merchantUid, deliveryId), 'delivery', deliveryId);
    return {
      stored,
      config: stored.delivery.storeUid ? await services.config(...merchantIdsOf(stored.delivery)) : config,
    };
  }

  return [
    listRoute({
      id: 'listDeliveries',
      path: PATH,
      summary: "Lists a merchant's deliveries, newest first",
      roles: ADMIN_OR_OWNER,
      filter: deliveryFilterShape,
      item: deliverySchema,
      async list({ params: { merchantId }, query: { status, limit, ...filter }, caller }) {
        const config = await services.config(merchantId);
        const merchantUid = await services.logUid(merchantId, config);
        const page = await new DeliveryLog(runtime).list(merchantUid, {
          ...filter,
          set: status === undefined ? 'all' : SET_OF[status],
          endpointUid: endpointOf(config.merchant(merchantId), filter.endpointId ?? '')?.uid,
          limit: Math.min(limit, MAX_PAGE),
          keep: (entry) =>
            !status || statusOf(entry.standing, subscriptionOf(config, { ...entry, merchantUid })) === status,
        });
        // Looked up for one event's deliveries alone, since each takes a query.
        const waits =
          filter.eventId === undefined
            ? []
            : await pMap(page.items, (record) => waitsFor(services, record, caller), { concurrency: 16 });
        const items = page.items.map((record, index) => ({
          view: { ...view(record, config, caller), waitsFor: waits[index] },
          cursor: record.cursor,
        }));
        const viewed = { ...page, items };
        return mapPage(
          withinBytes(viewed, ({ cursor }) => cursor),
          (each) => each.view,
        );
      },
    }),
    route({
      id: 'countWaiting',
      method: 'GET',
      path: '/v1/waiting',
      summary: 'Counts the deliveries that are held or retrying. A merchant key counts its own',
      roles: ADMIN_OR_OWNER,
      query: { merchantId: nameSchema.optional(), messageType: nameSchema.optional() },
      response: waitingSchema,
      async handle({ query, caller }) {
        requireOwn(caller, query.merchantId);
        const merchantId = caller.merchantId ?? query.merchantId;
        const merchantUid = merchantId && (await services.logUid(merchantId, await services.config(merchantId)));
        return { body: await new DeliveryLog(runtime).count({ ...query, set: 'unfinished', merchantUid }) };
      },
    }),
    route({
      id: 'getDelivery',
      method: 'GET',
      path: `${PATH}/{deliveryId}`,
      summary: 'Gives a delivery with the body sent and the start of each reply',
      roles: ADMIN_OR_OWNER,
      response: deliveryDetailSchema,
      async handle({ params, caller }) {
        const { stored, config } = await load(params);
        const { delivery, state } = stored;
        const subscription = subscriptionOf(config, delivery);
        const { source, data } = unpackPayload(stored.payload);
        const last = state.attempts.at(-1);
        const isItem = last ? last.batchSize : subscription?.endpoint.batch;
        const body = (isItem ? itemText : profileOf(last ?? subscription?.endpoint).contentOf)(
          webhookMessage(delivery, data),
        );
        const content =
          caller.role === 'admin'
            ? { body, sourceData: source }
            : isWithheld(stored, isUnlinked(config, delivery) ? undefined : subscription)
              ? { withheld: true }
              : { body };
        const attempts = state.attempts.map((attempt) => ({ ...attemptView(delivery, attempt), reply: attempt.reply }));
        const shown = { ...view(stored, config, caller), waitsFor: await waitsFor(services, stored, caller) };
        return { body: { ...shown, attempts, ...(state.erasedAt === undefined && content) } };
      },
    }),
    route({
      id: 'replayDelivery',
      method: 'POST',
      path: `${PATH}/{deliveryId}/replay`,
      summary: 'Sends a delivery again, with the same webhook-id and a whole retry schedule',
      roles: ADMIN_OR_OWNER,
      status: 202,
      response: deliverySchema,
      async handle({ params, caller }) {
        const { stored, config } = await load(params);
        const subscription = subscriptionOf(config, stored.delivery);
        if (stored.state.erasedAt !== undefined)
          throw new ApiError(409, 'This delivery was erased, so there is nothing to send.');
        if (isCancelled(stored.state)) throw new ApiError(409, 'Its event was cancelled, so it is never sent.');
        if (!subscription) {
          const way = "An admin can replay its event, which goes to today's endpoints.";
          throw new ApiError(409, `This delivery cannot be sent again: ${whyGone(config, stored.delivery)}. ${way}`);
        }
        if (isUnlinked(config, stored.delivery)) {
          throw new ApiError(409, `This delivery cannot be sent again: ${UNLINKED.reason}.`);
        }
        if (caller.role !== 'admin' && isWithheld(stored, subscription)) {
          throw new ApiError(403, 'The platform has not let this delivery go. Only an admin can replay it.');
        }
        const input = { kind: 'replay', seen: stored.state.progress } as const;
        const { delivery, state = stored.state } = (await new DeliveryUpdater(runtime, config).apply(stored, input))
          .known;
        return { body: view({ delivery, state }, config, caller) };
      },
    }),
  ];
}
