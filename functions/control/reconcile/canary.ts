import { CatalogStore } from '../../../shared/aws/catalog-store.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import type { Canary } from '../../../shared/domain/bus-event.ts';
import type { Route } from '../../../shared/domain/channel.ts';

/** A canary has come through a rule, its queue and the deliver function. It proves only the pattern it was sent for. */
export async function recordCanary(runtime: Runtime, { channelId, topic, changedAt }: Canary): Promise<void> {
  const now = runtime.clock.now();
  const proves = (route: Route): boolean =>
    route.topic === topic &&
    route.changedAt === changedAt &&
    route.provenAt === undefined &&
    route.retiredAt === undefined;
  await new CatalogStore(runtime).updateChannel(channelId, (channel) => {
    if (!channel?.routes.some(proves)) return channel;
    const routes = channel.routes.map((route) =>
      proves(route) ? { ...route, provenAt: now, activeAt: route.activeAt ?? now } : route,
    );
    return { ...channel, routes };
  });
}
