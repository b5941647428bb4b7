import type { ChannelKind } from '../../shared/domain/channel.ts';
import { ApiError } from './http/problem.ts';
import type { Services } from './services.ts';

/** Refuses what would need one more rule than the bus has room for. A rule that is being retired still takes room. */
export async function requireRoomForRule(
  services: Services,
  kind: ChannelKind,
  owner: string,
  topic?: string,
): Promise<void> {
  const { types, accounts, channels } = (await services.config()).catalog.content;
  const merchants = await services.merchants.getMany(accounts.map(({ merchantId }) => merchantId));
  const rules = new Set([
    ...types.flatMap((type) => (type.deletedAt === undefined ? ruleId('type', type.name, type.definition.topic) : [])),
    ...merchants.flatMap(({ id, tier }) => (tier === 'key' ? ruleId('account', id) : [])),
    ...channels.flatMap((channel) => channel.routes.map((route) => ruleId(channel.kind, channel.owner, route.topic))),
  ]);
  const { maxRules } = services.runtime.stack;
  if (rules.has(ruleId(kind, owner, topic)) || rules.size < maxRules) return;
  throw new ApiError(
    409,
    `The quota of ${maxRules} EventBridge rules is used up. Each message type and key account takes one, and a ` +
      'deleted type or a former topic keeps its own until it has drained. Remove one, or raise the quota and maxRules.',
  );
}

function ruleId(kind: ChannelKind, owner: string, topic = ''): string {
  return `${kind}#${owner}#${topic}`;
}
