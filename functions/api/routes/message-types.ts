import { exampleFaults } from '../../../shared/api/example-faults.ts';
import {
  definitionSchema,
  type MessageTypeView,
  messageTypeSchema,
  rollbackSchema,
  typeQueryShape,
  typeSummarySchema,
  typeVersionSchema,
} from '../../../shared/api/message-types.ts';
import type { Changed } from '../../../shared/aws/documents.ts';
import { actorOf } from '../../../shared/domain/config/actor.ts';
import { ruleFor } from '../../../shared/domain/config/applied-rule.ts';
import type { Catalog } from '../../../shared/domain/config/catalog.ts';
import { deleted, live, type MessageType, revised } from '../../../shared/domain/config/message-type.ts';
import { isoTime, SECOND_MS } from '../../../shared/domain/time.ts';
import { changesOf } from '../changes.ts';
import { listRoute, mapPage, pageOf } from '../http/list-route.ts';
import { ApiError, fieldError, found, invalid } from '../http/problem.ts';
import { ADMIN, ADMIN_OR_OWNER, type Answer, type Route, route } from '../http/route.ts';
import { requireRoomForRule } from '../rule-quota.ts';
import type { Services } from '../services.ts';
import { optionalTime } from '../times.ts';
import { detailedTypeView, typeChanges, typeView } from '../type-view.ts';

const PATH = '/v1/message-types/{name}';
const KIND = 'message type';
/** The later sweeps find deliveries that were being blocked as the pause ended. */
const SWEEP_DELAYS_MS = [0, 5 * SECOND_MS, 20 * SECOND_MS];

export function messageTypeRoutes(services: Services): Route[] {
  const { catalogs } = services;
  const currentCatalog = async (): Promise<Catalog> => (await services.config()).catalog;

  /** A draining type can still be read. */
  async function visible(name: string): Promise<MessageType> {
    const catalog = await currentCatalog();
    const type = catalog.type(name);
    return found(type && catalog.statusOf(type) && type, KIND, name);
  }

  async function answer(changed: Changed<MessageType>): Promise<Answer<MessageTypeView>> {
    return { body: await detailedTypeView(services, changed.after as MessageType), changes: typeChanges(changed) };
  }

  async function reconciled(changed: Changed<MessageType>): Promise<Answer<MessageTypeView>> {
    const answered = await answer(changed);
    await services.reconcile();
    return answered;
  }

  return [
    listRoute({
      id: 'listMessageTypes',
      path: '/v1/message-types',
      summary: 'Lists the message types by name',
      roles: ADMIN,
      item: messageTypeSchema,
      cursorAfter: ({ name }) => name,
      async list({ query }) {
        const catalog = await currentCatalog();
        const types = catalog.content.types.filter((type) => catalog.statusOf(type));
        return mapPage(pageOf(types, nameOf, query), (type) => typeView(type, catalog));
      },
    }),
    listRoute({
      id: 'listSubscribableTypes',
      path: '/v1/merchants/{merchantId}/message-types',
      summary: 'Lists the types that a merchant may take, each with its description, example and schema',
      roles: ADMIN_OR_OWNER,
      item: typeSummarySchema,
      cursorAfter: ({ name }) => name,
      async list({ params: { merchantId }, query }) {
        return mapPage(pageOf((await currentCatalog()).typesFor(merchantId), nameOf, query), (type) => {
          const { description, example, schema } = ruleFor(type, merchantId).definition;
          return { name: type.name, description, example, schema, pausedAt: optionalTime(type.pausedAt) };
        });
      },
    }),
    route({
      id: 'getMessageType',
      method: 'GET',
      path: PATH,
      summary: 'Gives a message type with its status',
      roles: ADMIN,
      versioned: true,
      response: messageTypeSchema,
      query: typeQueryShape,
      async handle({ params, query }) {
        const type = await visible(params.name);
        return {
          body: query.include ? await detailedTypeView(services, type) : typeView(type, await currentCatalog()),
        };
      },
    }),
    route({
      id: 'putMessageType',
      method: 'PUT',
      path: PATH,
      summary: 'Creates or replaces a message type',
      roles: ADMIN,
      versioned: true,
      body: definitionSchema,
      response: messageTypeSchema,
      async handle({ params: { name }, body, requireVersion, caller }) {
        const faults = exampleFaults(body);
        if (faults.length > 0) throw invalid(faults);
        await requireRoomForRule(services, 'type', name, body.topic);
        const changed = await catalogs.updateType(name, (current) => {
          requireVersion(live(current)?.version);
          if (changesOf(live(current)?.definition, body).length === 0) return current;
          // To save the rollout's own definition is to promote it.
          if (changesOf(current?.rollout?.definition, body).length > 0) requireNoRollout(current);
          return revised(name, current, body, services.now(), { by: actorOf(caller) });
        });
        return reconciled(changed);
      },
    }),
    route({
      id: 'deleteMessageType',
      method: 'DELETE',
      path: PATH,
      summary: 'Deletes a message type, once what it has accepted has drained',
      roles: ADMIN,
      status: 202,
      versioned: true,
      response: messageTypeSchema,
      async handle({ params: { name }, requireVersion }) {
        await visible(name);
        const changed = await catalogs.updateType(name, (current) => {
          requireVersion(current?.version);
          if (current?.pausedAt === undefined)
            return current && live(current) ? deleted(current, services.now()) : current;
          throw new ApiError(
            409,
            'The type is paused. Discard its held deliveries if they are not wanted, and resume it.',
          );
        });
        return reconciled(changed);
      },
    }),
    listRoute({
      id: 'listMessageTypeVersions',
      path: `${PATH}/versions`,
      summary: 'Lists the versions of a message type, newest first',
      roles: ADMIN,
      item: typeVersionSchema,
      cursorAfter: ({ version }) => String(version),
      async list({ params, query: { limit, cursor } }) {
        const page = await catalogs.versions(await visible(params.name), limit, Number(cursor) || undefined);
        return mapPage(page, ({ version, at, by, rolledBackTo, definition }) => ({
          version,
          at: isoTime(at),
          by,
          rolledBackTo,
          definition,
        }));
      },
    }),
    route({
      id: 'rollBackMessageType',
      method: 'POST',
      path: `${PATH}/rollback`,
      summary: 'Makes a new version with the definition of an earlier one',
      roles: ADMIN,
      versioned: true,
      body: rollbackSchema,
      response: messageTypeSchema,
      async handle({ params: { name }, body: { version }, requireVersion, caller }) {
        const type = await visible(name);
        const earlier = await catalogs.version(type, version);
        if (!earlier) throw fieldError(422, 'version', `there is no version ${version}; the latest is ${type.version}`);
        await requireRoomForRule(services, 'type', name, earlier.definition.topic);
        const changed = await catalogs.updateType(name, (current) => {
          requireVersion(found(live(current), KIND, name).version);
          requireNoRollout(current);
          return revised(name, current, earlier.definition, services.now(), {
            by: actorOf(caller),
            rolledBackTo: version,
          });
        });
        return reconciled(changed);
      },
    }),
    route({
      id: 'pauseMessageType',
      method: 'PUT',
      path: `${PATH}/pause`,
      summary: "Holds a type's messages for every merchant",
      roles: ADMIN,
      response: messageTypeSchema,
      async handle({ params: { name } }) {
        const changed = await catalogs.updateType(name, (current) => {
          const type = found(live(current), KIND, name);
          return type.pausedAt === undefined ? { ...type, pausedAt: services.now() } : type;
        });
        return answer(changed);
      },
    }),
    route({
      id: 'resumeMessageType',
      method: 'DELETE',
      path: `${PATH}/pause`,
      summary: 'Releases the messages that were held for every merchant',
      roles: ADMIN,
      async handle({ params: { name } }) {
        const changed = await catalogs.updateType(name, (current) => {
          const type = found(live(current), KIND, name);
          return type.pausedAt === undefined ? type : { ...type, pausedAt: undefined, resumedAt: services.now() };
        });
        await Promise.all(SWEEP_DELAYS_MS.map((delayMs) => services.control({ kind: 'sweep' }, delayMs)));
        return { changes: typeChanges(changed) };
      },
    }),
  ];
}

function nameOf({ name }: MessageType): string {
  return name;
}

/** Promoting it would undo the change, unseen. */
function requireNoRollout(type: MessageType | undefined): void {
  if (type?.rollout) throw new ApiError(409, 'The type has a rollout. Promote it or end it first.');
}
