import { CANARY_TYPE, VERIFY_MERCHANTS, VERIFY_TYPE } from '../../shared/api/doctor.ts';
import { type EndpointRequest, type EndpointView, endpointInputSchema } from '../../shared/api/endpoints.ts';
import type { ListedMerchant } from '../../shared/api/merchants.ts';
import { definitionIn, type MessageTypeView, type RolloutView } from '../../shared/api/message-types.ts';
import type { SettingsView } from '../../shared/api/settings.ts';
import type { ApiClient } from '../api-client.ts';
import type { DesiredMerchant, DesiredRollout, DesiredSettings, DesiredType } from './desired-state.ts';

export interface Deployed {
  readonly types: ReadonlyMap<string, MessageTypeView>;
  readonly merchants: ReadonlyMap<string, ListedMerchant>;
  readonly settings?: SettingsView | undefined;
}

export const SETTINGS_PATH = '/v1/settings';
export const typePath = (name: string): string => `/v1/message-types/${name}`;
export const merchantPath = (id: string): string => `/v1/merchants/${id}`;
export const endpointPath = (merchantId: string, id: string): string => `${merchantPath(merchantId)}/endpoints/${id}`;

export async function readTypes(api: ApiClient): Promise<Deployed['types']> {
  const types = await api.list<MessageTypeView>('/v1/message-types');
  const live = types.filter(
    ({ name, status }) => status !== 'draining' && name !== CANARY_TYPE && name !== VERIFY_TYPE,
  );
  return new Map(live.map((type) => [type.name, type]));
}

export async function readDeployed(
  api: ApiClient,
  { withMerchants = true, withSettings = false } = {},
): Promise<Deployed> {
  const types = await readTypes(api);
  const merchants = withMerchants ? await api.list<ListedMerchant>('/v1/merchants', { include: 'endpoints' }) : [];
  const settings = withSettings ? await api.call<SettingsView>('GET', SETTINGS_PATH) : undefined;
  const own = merchants.filter(({ id }) => id !== VERIFY_MERCHANTS.regular && id !== VERIFY_MERCHANTS.key);
  return { types, settings, merchants: new Map(own.map((merchant) => [merchant.id, merchant])) };
}

// Each gives the PUT that would change nothing. Stored values are not checked: an earlier release may have taken more.

export function typeBody(view: MessageTypeView): DesiredType['body'] {
  return definitionIn(view);
}

export function rolloutBody({ definition, merchants }: RolloutView): DesiredRollout['body'] {
  return { definition, merchants };
}

export function merchantBody({ name, tier, phones, partners, concurrency }: ListedMerchant): DesiredMerchant['body'] {
  return { name, tier, phones, partners, concurrency };
}

export function settingsBody({ version, dedupWindowDays, ...settings }: SettingsView): DesiredSettings['body'] {
  return settings;
}

export function endpointBody(view: EndpointView): EndpointRequest {
  return endpointInputSchema.parse(view);
}
