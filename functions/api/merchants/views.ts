import type { CertificateView } from '../../../shared/api/credentials.ts';
import type { EndpointView } from '../../../shared/api/endpoints.ts';
import type { MerchantView, MuteView } from '../../../shared/api/merchants.ts';
import type { DataKey } from '../../../shared/aws/encryption/data-key.ts';
import { decryptEndpoints } from '../../../shared/aws/encryption/endpoint-secrets.ts';
import type { Catalog } from '../../../shared/domain/config/catalog.ts';
import type { Config } from '../../../shared/domain/config/config.ts';
import type { DecryptedEndpoint, Endpoint } from '../../../shared/domain/config/endpoint.ts';
import { isMuted, type Merchant, type Mute } from '../../../shared/domain/config/merchant.ts';
import { partnersOf } from '../../../shared/domain/config/partners.ts';
import { endpointFailures, endpointHealth, type Health, isDegraded } from '../../../shared/domain/health/health.ts';
import { isoTime } from '../../../shared/domain/time.ts';
import { optionalTime, versionedView } from '../times.ts';
import { certificateView, readCertificates } from './pem.ts';

/** `config` must have the merchant's partners. */
export function merchantView(merchant: Merchant, config: Config, health: Health, now: number): MerchantView {
  const { id, name, tier, phones, concurrency, endpoints, pauses, pins, mutes } = merchant;
  const { catalog } = config;
  const channel = tier === 'key' ? catalog.channelStatusOf(id) : undefined;
  const inForce = (mute: Mute | undefined): MuteView | undefined =>
    mute && isMuted(mute, now) ? muteView(mute) : undefined;
  return {
    id,
    name,
    tier,
    phones: [...phones],
    partners: partnersOf(merchant, config).map((partner) => partner.id),
    concurrency,
    channel: channel?.status,
    channelReason: channel?.reason,
    endpointCount: endpoints.length,
    pauses: pauses.map(({ messageType, at }) => ({ messageType, at: isoTime(at) })),
    pins: [...pins],
    mutes: { operator: inForce(mutes.operator), merchant: inForce(mutes.merchant) },
    degraded: degradedTypes(merchant, catalog, health, now),
    ...versionedView(merchant),
  };
}

export function degradedTypes(merchant: Merchant, catalog: Catalog, health: Health, now: number): string[] {
  return catalog.content.types
    .filter((type) => type.deletedAt === undefined && isDegraded(merchant, health, type, now))
    .map(({ name }) => name);
}

export function muteView({ at, until }: Mute): MuteView {
  return { at: isoTime(at), until: optionalTime(until) };
}

/** Names each field that it shows, so that a secret cannot come along. */
export function endpointView(
  merchantId: string,
  endpoint: DecryptedEndpoint,
  catalog: Catalog,
  health: Health,
  now: number,
): EndpointView {
  const { id, url, messageTypes, when, profile, signature, success, headers, rateLimitPerSecond, appKey } = endpoint;
  return {
    id,
    merchantId,
    url,
    messageTypes,
    when,
    ordered: endpoint.ordered,
    batch: endpoint.batch,
    alertAfterMinutes: endpoint.alertAfterMinutes,
    profile,
    signature,
    ...credentialsView(endpoint),
    success: success as EndpointView['success'],
    headers,
    rateLimitPerSecond,
    appKey,
    state: stateView(health, endpoint, now),
    unknownMessageTypes: catalog.unknownTypes(messageTypes, merchantId),
    oldSecretsExpireAt: endpoint.oldSecrets.filter(({ until }) => until > now).map(({ until }) => isoTime(until)),
    ...versionedView(endpoint),
  };
}

function credentialsView({ auth, tls }: DecryptedEndpoint): Pick<EndpointView, 'auth' | 'tls' | 'certificates'> {
  const hidden = (part: string | undefined): null | undefined => (part === undefined ? undefined : null);
  const summaries = (pem: string | undefined): CertificateView[] | undefined =>
    pem === undefined ? undefined : readCertificates(pem).map(certificateView);
  return {
    auth: auth && (auth.type === 'basic' ? { ...auth, password: null } : { ...auth, clientSecret: null }),
    tls: tls && { cert: hidden(tls.cert), key: hidden(tls.key), ca: hidden(tls.ca) },
    certificates: tls && { cert: summaries(tls.cert)?.[0], ca: summaries(tls.ca) },
  };
}

/** A header's value is often a credential, and lists end up in exports. */
export function listedEndpoints(
  key: DataKey,
  merchant: Merchant,
  catalog: Catalog,
  health: Health,
  now: number,
): EndpointView[] {
  return decryptEndpoints(key, merchant).map((endpoint) => ({
    ...endpointView(merchant.id, endpoint, catalog, health, now),
    headers: endpoint.headers && Object.fromEntries(Object.keys(endpoint.headers).map((name) => [name, null])),
  }));
}

function stateView(health: Health, endpoint: Endpoint, now: number): EndpointView['state'] {
  const { disabledAt, throttledUntil = 0 } = endpointHealth(health, endpoint.uid) ?? {};
  const failing = endpointFailures(health, endpoint);
  const throttled = throttledUntil > now;
  const conditions = [
    ['disabled', disabledAt !== undefined],
    ['circuit-open', failing?.circuitOpenedAt !== undefined],
    ['throttled', throttled],
    ['failing', failing !== undefined],
    ['no-deliveries-yet', !endpoint.wasReached],
  ] as const;
  const latest = failing?.latest;
  return {
    status: conditions.find(([, holds]) => holds)?.[0] ?? 'healthy',
    consecutiveFailures: failing?.count ?? 0,
    failingSince: optionalTime(failing?.since),
    throttledUntil: throttled ? isoTime(throttledUntil) : undefined,
    circuitOpenedAt: optionalTime(failing?.circuitOpenedAt),
    disabledAt: optionalTime(disabledAt),
    lastError: latest && { at: isoTime(latest.last.at), messageType: latest.messageType, error: latest.last.error },
  };
}
