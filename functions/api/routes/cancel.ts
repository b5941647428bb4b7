import { allEnded } from '../../../shared/all-ended.ts';
import { eventChoiceShape } from '../../../shared/api/events.ts';
import { cancelResultSchema } from '../../../shared/api/publishing.ts';
import { eventPartition } from '../../../shared/aws/deliveries/delivery-item.ts';
import { DeliveryUpdater } from '../../../shared/aws/deliveries/delivery-updater.ts';
import { EventLog } from '../../../shared/aws/events/event-log.ts';
import { ScheduleStore } from '../../../shared/aws/events/schedule-store.ts';
import { eventPrefix } from '../../../shared/domain/delivery/delivery.ts';
import { CANCELLED } from '../../../shared/domain/delivery/state.ts';
import { ApiError, fieldError } from '../http/problem.ts';
import { PUBLISHERS, type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';

export function cancelRoutes(services: Services): Route[] {
  const { runtime } = services;
  return [
    route({
      id: 'cancelEvent',
      method: 'POST',
      path: '/v1/merchants/{merchantId}/events/{eventId}/cancel',
      summary: 'Cancels an event that was published with deliverAt. After a 200 it is never sent',
      roles: PUBLISHERS,
      // A producer may cancel most of what it publishes. The event's own story shows it.
      audited: false,
      query: {
        topic: eventChoiceShape.topic.meta({
          description: 'Needed if several topics have a delayed event with this id',
        }),
      },
      response: cancelResultSchema,
      async handle({ params: { merchantId, eventId }, query: { topic } }) {
        const config = await services.config(merchantId);
        const merchantUid = await services.eventsUid(merchantId, config);
        const schedules = new ScheduleStore(runtime, config.catalog.retention);
        const partition = eventPartition(merchantUid, eventPrefix(merchantUid, eventId));
        const all = await schedules.ofEventId(merchantUid, eventId);
        const [scheduled, ...others] = all.filter((each) => (topic ?? each.topic) === each.topic);
        if (others.length > 0)
          throw fieldError(400, 'topic', 'several topics have a delayed event with this id. Say which');
        if (!scheduled) {
          const { length } = await new EventLog(runtime).eventsIn(partition, {});
          if (length === 0) throw new ApiError(404, `There is no delayed event "${eventId}".`);
          throw new ApiError(
            409,
            'It has been sent, or was not published with deliverAt. An admin can discard what still waits.',
          );
        }
        if (!(await schedules.cancel(scheduled)))
          throw new ApiError(409, 'It is too late: the event has been sent, or is being sent.');

        // Workers now end its deliveries when they meet them. This lets those that are recorded show it at once.
        const parts = (await new EventLog(runtime).eventsIn(partition, {})).flat();
        const keys = parts.flatMap((part) =>
          part.outcome === 'routed' && part.delivery.schedule?.id === scheduled.id ? part.key : [],
        );
        const updater = new DeliveryUpdater(runtime, config);
        const stored = await updater.store.load(keys);
        await allEnded(stored.map((each) => updater.apply(each, { kind: 'stop', stop: CANCELLED })));
        return { body: { id: eventId, topic: scheduled.topic, cancelled: true as const } };
      },
    }),
  ];
}
