import {
  messageTypeSchema,
  type RolloutDetail,
  rolloutDetailSchema,
  rolloutInputSchema,
  rolloutSchema,
  withAudienceOf,
} from '../../../shared/api/message-types.ts';
import { rolloutFaults } from '../../../shared/api/rollout-faults.ts';
import { StatsReader } from '../../../shared/aws/stats/stats-reader.ts';
import { actorOf } from '../../../shared/domain/config/actor.ts';
import {
  live,
  type MessageType,
  type Rollout,
  revised,
  withoutRollout,
  withRollout,
} from '../../../shared/domain/config/message-type.ts';
import { type RolloutMeasure, type RolloutSide, rolloutCounter } from '../../../shared/domain/stats/rollout-counts.ts';
import { MAX_WINDOW_MINUTES } from '../../../shared/domain/stats/tiers.ts';
import { isoTime, MINUTE_MS } from '../../../shared/domain/time.ts';
import { changesOf } from '../changes.ts';
import { ApiError, fieldError, found, invalid } from '../http/problem.ts';
import { ADMIN, type Route, route } from '../http/route.ts';
import type { Services } from '../services.ts';
import { detailedTypeView, rolloutView, typeChanges } from '../type-view.ts';

const PATH = '/v1/message-types/{name}/rollout';

export function rolloutRoutes(services: Services): Route[] {
  const { catalogs } = services;

  async function resultsOf(type: MessageType, { definedAt }: Rollout): Promise<RolloutDetail['results']> {
    const windowMs = Math.min(services.now() - definedAt, MAX_WINDOW_MINUTES * MINUTE_MS);
    const { from, counts } = await new StatsReader(services.runtime).window(windowMs, 'types');
    const resultOf = (side: RolloutSide): Record<RolloutMeasure, number> => {
      const count = (measure: RolloutMeasure): number => counts.rollouts.get(rolloutCounter(type, side, measure)) ?? 0;
      return {
        attempts: count('attempts'),
        failures: count('failures'),
        filtered: count('filtered'),
        rejected: count('rejected'),
      };
    };
    return { since: isoTime(Math.max(from, definedAt)), current: resultOf('current'), next: resultOf('next') };
  }

  return [
    route({
      id: 'getRollout',
      method: 'GET',
      path: PATH,
      summary: "Gives a type's rollout, with the failures of both rules side by side",
      roles: ADMIN,
      versioned: true,
      response: rolloutDetailSchema,
      async handle({ params: { name } }) {
        const type = liveType((await services.config()).catalog.type(name), name);
        const rollout = rolloutOf(type);
        return { body: { ...rolloutView(rollout), results: await resultsOf(type, rollout) } };
      },
    }),
    route({
      id: 'putRollout',
      method: 'PUT',
      path: PATH,
      summary: 'Gives chosen merchants a new rule, or changes that rule or those merchants',
      roles: ADMIN,
      versioned: true,
      body: rolloutInputSchema,
      response: rolloutSchema,
      async handle({ params: { name }, body, requireVersion, caller }) {
        const unknown = await services.unknownMerchants(body.merchants);
        const changed = await catalogs.updateType(name, (current) => {
          const type = liveType(current, name);
          requireVersion(type.rollout?.version);
          const faults = rolloutFaults(type.definition, body.definition);
          if (faults.length > 0) throw invalid(faults);
          // One that has been deleted since it was chosen must not block other changes.
          const missing = unknown.find((id) => !type.rollout?.merchants.includes(id));
          if (missing)
            throw fieldError(422, `merchants.${body.merchants.indexOf(missing)}`, `there is no merchant "${missing}"`);
          const definition = withAudienceOf(type.definition, body.definition);
          const keepsDefinition = changesOf(type.rollout?.definition, definition).length === 0;
          if (keepsDefinition && String(type.rollout?.merchants) === String(body.merchants)) return type;
          return withRollout(type, { ...body, definition, by: actorOf(caller) }, keepsDefinition, services.now());
        });
        return { body: rolloutView(rolloutOf(changed.after as MessageType)), changes: typeChanges(changed) };
      },
    }),
    route({
      id: 'promoteRollout',
      method: 'POST',
      path: `${PATH}/promote`,
      summary: "Makes the rollout's definition the type's next version, for everyone",
      roles: ADMIN,
      versioned: true,
      response: messageTypeSchema,
      async handle({ params: { name }, requireVersion, caller }) {
        const changed = await catalogs.updateType(name, (current) => {
          const { definition, version } = rolloutOf(liveType(current, name));
          requireVersion(version);
          return revised(name, current, definition, services.now(), { by: actorOf(caller) });
        });
        await services.reconcile();
        return { body: await detailedTypeView(services, changed.after as MessageType), changes: typeChanges(changed) };
      },
    }),
    route({
      id: 'endRollout',
      method: 'DELETE',
      path: PATH,
      summary: "Gives every merchant the type's own rule again",
      roles: ADMIN,
      versioned: true,
      async handle({ params: { name }, requireVersion }) {
        const changed = await catalogs.updateType(name, (current) => {
          const type = liveType(current, name);
          requireVersion(rolloutOf(type).version);
          return withoutRollout(type, services.now());
        });
        return { changes: typeChanges(changed) };
      },
    }),
  ];
}

function liveType(type: MessageType | undefined, name: string): MessageType {
  return found(live(type), 'message type', name);
}

function rolloutOf({ name, rollout }: MessageType): Rollout {
  if (!rollout)
    throw new ApiError(404, `The message type "${name}" has no rollout. It may have been promoted or ended.`);
  return rollout;
}
