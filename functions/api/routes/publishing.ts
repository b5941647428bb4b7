import { randomUUID } from 'node:crypto';
import {
  acceptedSchema,
  batchResultSchema,
  batchSchema,
  eventSchema,
  MAX_BATCH_BYTES,
} from '../../../shared/api/publishing.ts';
import { dataText } from '../http/body.ts';
import { ApiError, validated } from '../http/problem.ts';
import { PUBLISHERS, type Route, route } from '../http/route.ts';
import { type Event, publish } from '../publish.ts';
import type { Services } from '../services.ts';

export function publishingRoutes(services: Services): Route[] {
  return [
    route({
      id: 'publishEvent',
      method: 'POST',
      path: '/v1/events',
      summary: 'Publishes an event, and answers once it is durable',
      roles: PUBLISHERS,
      status: 202,
      audited: false,
      body: eventSchema,
      response: acceptedSchema,
      async handle({ body }) {
        const event = eventOf(body);
        const refusal = (await publish(services, [event])).get(event);
        if (refusal) throw refusal;
        return { body: { id: event.id } };
      },
    }),
    route({
      id: 'publishEvents',
      method: 'POST',
      path: '/v1/events/batch',
      summary: 'Publishes several events, and answers for each in order',
      roles: PUBLISHERS,
      status: 202,
      audited: false,
      body: batchSchema,
      bodyOptions: { maxBytes: MAX_BATCH_BYTES, dataDepth: 3 },
      response: batchResultSchema,
      async handle({ body }) {
        const entries = body.events.map(eventOrError);
        const refusals = await publish(
          services,
          entries.flatMap((entry) => (entry instanceof ApiError ? [] : entry)),
        );
        const items = entries
          .map((entry) => (entry instanceof ApiError ? entry : (refusals.get(entry) ?? entry)))
          .map((outcome) => (outcome instanceof ApiError ? { error: outcome.problem } : { id: outcome.id }));
        return { body: { items } };
      },
    }),
  ];
}

function eventOf({ topic, merchantId, id, data, orderKey, deliverAt }: ReturnType<typeof eventSchema.parse>): Event {
  return {
    topic,
    merchantId,
    id: id ?? randomUUID(),
    data: dataText(data),
    orderKey: orderKey ?? undefined,
    deliverAt: deliverAt ?? undefined,
  };
}

function eventOrError(input: unknown): Event | ApiError {
  try {
    return eventOf(validated(eventSchema, input));
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}
