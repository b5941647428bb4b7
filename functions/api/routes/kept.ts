import { type KeptView, keptDetailSchema, keptFilterShape, keptSchema } from '../../../shared/api/kept.ts';
import { JobQueues } from '../../../shared/aws/job-queues.ts';
import { type KeptMessage, KeptStore } from '../../../shared/aws/kept-store.ts';
import { readBusArrival } from '../../../shared/domain/bus-event.ts';
import { stringifyJson } from '../../../shared/domain/json/exact-json.ts';
import type { Kept, KeptKind } from '../../../shared/domain/kept.ts';
import { readLaneMessage } from '../../../shared/domain/lane-message.ts';
import { unpackPayload } from '../../../shared/domain/payload.ts';
import { isoTime } from '../../../shared/domain/time.ts';
import { listRoute, mapPage } from '../http/list-route.ts';
import { found } from '../http/problem.ts';
import { ADMIN, type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';

export function keptRoutes(services: Services): Route[] {
  return [...routesOf(services, 'rejection', 'Rejection'), ...routesOf(services, 'dead-letter', 'DeadLetter')];
}

function routesOf({ runtime }: Services, kind: KeptKind, inIds: string): Route[] {
  const store = new KeptStore(runtime);
  const noun = kind.replace('-', ' ');

  async function load(id: string): Promise<KeptMessage> {
    const message = await store.get(id);
    return found(message?.kept.kind === kind ? message : undefined, noun, id);
  }

  return [
    listRoute({
      id: `list${inIds}s`,
      path: `/v1/${kind}s`,
      summary: `Lists ${noun}s, newest first`,
      roles: ADMIN,
      filter: keptFilterShape,
      item: keptSchema,
      list: async ({ query }) => mapPage(await store.list({ ...query, kind }), keptView),
    }),
    route({
      id: `get${inIds}`,
      method: 'GET',
      path: `/v1/${kind}s/{id}`,
      summary: `Gives a ${noun} with its event's data`,
      roles: ADMIN,
      response: keptDetailSchema,
      async handle({ params }) {
        const message = await load(params.id);
        return { body: { ...keptView(message.kept), data: dataOf(runtime.stack.name, message) ?? message.body } };
      },
    }),
    route({
      id: `replay${inIds}`,
      method: 'POST',
      path: `/v1/${kind}s/{id}/replay`,
      summary: `Tries a ${noun} again. It leaves the list once that has worked`,
      roles: ADMIN,
      status: 202,
      response: keptSchema,
      async handle({ params }) {
        const { kept } = await load(params.id);
        await new JobQueues(runtime).replayKept([kept.id]);
        return { body: keptView(kept), merchantId: kept.merchantId };
      },
    }),
  ];
}

function keptView({ kind, at, queuedAt, ...kept }: Kept): KeptView {
  return { ...kept, at: isoTime(at), queuedAt: isoTime(queuedAt) };
}

function dataOf(stackName: string, { body, kept }: KeptMessage): string | undefined {
  try {
    const message = readLaneMessage(body);
    if (message.kind === 'job') return unpackPayload(message.job.payload).source;
    const arrival = message.kind === 'bus' ? readBusArrival(stackName, message.event, kept.queuedAt) : undefined;
    return arrival?.kind === 'event' ? stringifyJson(arrival.event.data) : undefined;
  } catch {
    // Being unreadable may be just why it was kept.
    return undefined;
  }
}
