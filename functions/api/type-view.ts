import type { Change } from '../../shared/api/audit.ts';
import type { MessageTypeView, RolloutView } from '../../shared/api/message-types.ts';
import type { Changed } from '../../shared/aws/documents.ts';
import type { Catalog } from '../../shared/domain/config/catalog.ts';
import { live, type MessageType, type Rollout } from '../../shared/domain/config/message-type.ts';
import { isoTime } from '../../shared/domain/time.ts';
import { changesOf } from './changes.ts';
import type { Services } from './services.ts';
import { optionalTime, versionedView } from './times.ts';

export function typeView(type: MessageType, catalog: Catalog): MessageTypeView {
  return {
    name: type.name,
    ...(catalog.statusOf(type) ?? { status: 'draining' }),
    ...type.definition,
    rollout: type.rollout && rolloutView(type.rollout),
    pausedAt: optionalTime(type.pausedAt),
    ...versionedView(type),
  };
}

/** Too costly for every read, since it looks for each merchant of the audience. */
export async function detailedTypeView(services: Services, type: MessageType): Promise<MessageTypeView> {
  const { audience } = type.definition;
  const [{ catalog }, unknownMerchants] = await Promise.all([
    services.config(),
    audience && services.unknownMerchants(audience),
  ]);
  return { ...typeView(type, catalog), unknownMerchants };
}

export function rolloutView({ version, definition, merchants, startedAt, updatedAt, by }: Rollout): RolloutView {
  return { version, definition, merchants, startedAt: isoTime(startedAt), updatedAt: isoTime(updatedAt), by };
}

/** The version stands for the larger fields, which the type's history holds in full. */
export function typeChanges({ before, after }: Changed<MessageType>): Change[] {
  const [from, to] = [before, after].map(live).map(
    (type) =>
      type && {
        ...type.definition,
        ruleVersion: type.version,
        paused: type.pausedAt !== undefined,
        rolloutDefinition: type.rollout?.definition,
        rolloutMerchants: type.rollout?.merchants,
      },
  );
  return changesOf(from, to, ['when', 'fields', 'example', 'schema', 'audience', 'rolloutDefinition']);
}
