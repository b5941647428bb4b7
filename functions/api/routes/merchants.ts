import {
  listedMerchantSchema,
  type MerchantView,
  merchantFilterShape,
  merchantInputSchema,
  merchantSchema,
} from '../../../shared/api/merchants.ts';
import type { Changed } from '../../../shared/aws/documents.ts';
import { dataKey } from '../../../shared/aws/encryption/data-key.ts';
import type { Merchant } from '../../../shared/domain/config/merchant.ts';
import { partnerIdsOf } from '../../../shared/domain/config/partners.ts';
import { HEALTHY } from '../../../shared/domain/health/health.ts';
import { changesOf } from '../changes.ts';
import { listRoute, mapPage } from '../http/list-route.ts';
import { found } from '../http/problem.ts';
import { ADMIN, ADMIN_OR_OWNER, type Route, route } from '../http/route.ts';
import { abandonUnlinked, partnerUids } from '../merchants/partners.ts';
import { listedEndpoints, merchantView } from '../merchants/views.ts';
import { requireRoomForRule } from '../rule-quota.ts';
import type { Services } from '../services.ts';
import { nextVersion } from '../times.ts';

const PATH = '/v1/merchants/{merchantId}';

type MerchantSettings = Pick<Merchant, 'name' | 'tier' | 'phones' | 'partners' | 'concurrency'>;

export function merchantRoutes(services: Services): Route[] {
  const { merchants, catalogs, health } = services;

  /**
   * The reconciler looks only at merchants that the catalog lists, so a key account is listed before it is written.
   * One that was a key account until this write is listed already.
   */
  async function write(
    merchantId: string,
    becomesKey: boolean,
    edit: (current: Merchant | undefined) => Promise<Merchant | undefined> | Merchant | undefined,
  ): Promise<Changed<Merchant>> {
    const current = await merchants.get(merchantId);
    // Tried first, so that a request which is refused changes nothing.
    const differs = (await edit(current)) !== current;
    if (becomesKey && current?.tier !== 'key') await requireRoomForRule(services, 'account', merchantId);
    if (becomesKey || (differs && current?.tier === 'key')) {
      await catalogs.updateAccount(merchantId, () => ({ merchantId, touchedAt: services.now() }));
    }
    const changed = await merchants.update(merchantId, edit);
    if (becomesKey || changed.before?.tier === 'key') await services.reconcile();
    await abandonUnlinked(services, changed);
    return changed;
  }

  async function view(merchantId: string, written?: Merchant): Promise<MerchantView> {
    const config = await services.configWithPartners([merchantId, ...partnerIdsOf(written)]);
    const merchant = written ?? found(config.merchant(merchantId), 'merchant', merchantId);
    return merchantView(merchant, config, config.health(merchantId), services.now());
  }

  return [
    listRoute({
      id: 'listMerchants',
      path: '/v1/merchants',
      summary: 'Lists the merchants by id',
      roles: ADMIN,
      filter: merchantFilterShape,
      item: listedMerchantSchema,
      cursorAfter: ({ id }) => id,
      async list({ query }) {
        const partner = query.partner && (await merchants.get(query.partner));
        if (query.partner && !partner) return { items: [] };
        const page = await merchants.list({ ...query, partnerUid: partner ? partner.uid : undefined });
        const config = await services.config(...new Set(page.items.flatMap(partnerIdsOf)));
        const healths = await health.getMany(page.items.map(({ id }) => id));
        const key = query.include && (await dataKey(services.runtime));
        const now = services.now();
        return mapPage(page, (merchant) => {
          const own = healths.get(merchant.id) ?? HEALTHY;
          const endpoints = key && listedEndpoints(key, merchant, config.catalog, own, now);
          return { ...merchantView(merchant, config, own, now), endpoints };
        });
      },
    }),
    route({
      id: 'getMerchant',
      method: 'GET',
      path: PATH,
      summary: 'Gives a merchant with its pauses, mutes, pins and degraded types',
      roles: ADMIN_OR_OWNER,
      versioned: true,
      response: merchantSchema,
      handle: async ({ params }) => ({ body: await view(params.merchantId) }),
    }),
    route({
      id: 'putMerchant',
      method: 'PUT',
      path: PATH,
      summary: 'Creates or replaces a merchant, and keeps its endpoints, pauses, pins and mutes',
      roles: ADMIN,
      versioned: true,
      body: merchantInputSchema,
      response: merchantSchema,
      async handle({ params: { merchantId: id }, body, requireVersion }) {
        const settings = settingsOf({ ...body, partners: await partnerUids(services, id, body.partners) });
        const { before, after } = await write(id, body.tier === 'key', async (current) => {
          requireVersion(current?.version);
          if (current && changesOf(settingsOf(current), settings).length === 0) return current;
          const kept = current ?? { id, endpoints: [], pauses: [], pins: [], mutes: {} };
          const predecessor = current ? undefined : await merchants.tombstone(id);
          return { ...kept, ...settings, ...nextVersion(id, { current, predecessor }, services.now()) };
        });
        return { body: await view(id, after), changes: changesOf(auditedState(before), auditedState(after)) };
      },
    }),
    route({
      id: 'deleteMerchant',
      method: 'DELETE',
      path: PATH,
      summary: 'Deletes a merchant with its endpoints and keys, and marks its unfinished deliveries dead',
      roles: ADMIN,
      versioned: true,
      async handle({ params: { merchantId }, requireVersion }) {
        const { before } = await write(merchantId, false, (current) => {
          requireVersion(found(current, 'merchant', merchantId).version);
          return undefined;
        });
        await Promise.all([
          services.jobs.start({ action: 'abandon', merchantUid: before?.uid }),
          services.keys.revokeAllOf(merchantId),
          health.update(merchantId, () => HEALTHY).then(() => services.control({ kind: 'health', merchantId })),
        ]);
        return { changes: changesOf(auditedState(before), undefined) };
      },
    }),
  ];
}

function settingsOf({ name, tier, phones, partners, concurrency }: MerchantSettings): MerchantSettings {
  return { name, tier, phones, partners, concurrency };
}

function auditedState(merchant: Merchant | undefined): object | undefined {
  return merchant && { ...settingsOf(merchant), partners: merchant.partners && partnerIdsOf(merchant) };
}
