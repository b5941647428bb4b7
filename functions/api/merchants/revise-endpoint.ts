import type { EndpointRequest } from '../../../shared/api/endpoints.ts';
import type { FieldError } from '../../../shared/api/problem.ts';
import { type DecryptedEndpoint, isPolled, PROFILE_NAMES } from '../../../shared/domain/config/endpoint.ts';
import type { Tombstone } from '../../../shared/domain/config/identity.ts';
import { DAY_MS, SECOND_MS } from '../../../shared/domain/time.ts';
import { type AddressPolicy, whyAddressForbidden, whyForbidden } from '../../../shared/domain/webhook/address-guard.ts';
import { PROFILE_FIELDS } from '../../../shared/domain/webhook/profiles/profile.ts';
import { PROFILES, profileOf } from '../../../shared/domain/webhook/profiles/profiles.ts';
import { RESERVED_HEADERS, RESERVED_MESSAGE } from '../../../shared/domain/webhook/reserved-headers.ts';
import { newSecret } from '../../../shared/protocol/standard.ts';
import { changesOf } from '../changes.ts';
import { ApiError, invalid } from '../http/problem.ts';
import { nextVersion } from '../times.ts';
import { NOTHING_STORED, revisedAuth, revisedTls } from './revise-credentials.ts';

const ROTATION_GRACE_MS = DAY_MS;
/** Each adds a signature to every request. */
const MAX_OLD_SECRETS = 10;

/** The endpoint after a PUT: `current` itself if nothing changes. Its secret is kept unless the profile changes. */
export function revisedEndpoint(
  id: string,
  { current, predecessor }: { current: DecryptedEndpoint | undefined; predecessor?: Tombstone | undefined },
  request: EndpointRequest,
  policy: AddressPolicy,
  now: number,
): DecryptedEndpoint {
  const kept = current?.profile === request.profile ? current : undefined;
  const secret = request.secret === undefined && kept ? kept.secret : profileOf(request).secretOf(request.secret);
  const errors: FieldError[] = [];
  const revision = { current, url: request.url, errors };
  const headers = Object.entries(request.headers ?? {}).map(([name, value]) => [
    name,
    value ?? new Map(Object.entries(current?.headers ?? {})).get(name),
  ]);
  const next = {
    ...request,
    id,
    headers: headers.length > 0 ? Object.fromEntries(headers) : undefined,
    when: request.when?.length ? request.when : undefined,
    ordered: request.ordered || undefined,
    auth: revisedAuth(request.auth, revision),
    tls: revisedTls(request.tls, revision, now),
    appKey: request.appKey ?? kept?.appKey,
    token: request.token ?? kept?.token,
    secret: secret as string,
    oldSecrets: kept && kept.secret === secret ? kept.oldSecrets : [],
    wasReached: current?.url === request.url ? current?.wasReached : undefined,
    ...nextVersion(id, { current, predecessor }, now),
  };
  errors.push(...urlFaults(next, policy), ...headerFaults(next), ...profileFaults(next));
  if (errors.length > 0) throw invalid(errors);
  return current && changesOf(current, next).length === 0 ? current : next;
}

export function noSecret(): ApiError {
  return new ApiError(409, "An endpoint that polls has no secret. It uses its merchant's API key.");
}

export function rotated(current: DecryptedEndpoint, now: number): DecryptedEndpoint {
  if (isPolled(current)) throw noSecret();
  if (!profileOf(current).canRotate) {
    throw new ApiError(
      409,
      `A ${current.profile} request has room for one signature, so secrets cannot overlap. PUT the new secret.`,
    );
  }
  const signing = current.oldSecrets.filter(({ until }) => until > now);
  if (signing[0] && signing.length >= MAX_OLD_SECRETS) {
    const detail = `${MAX_OLD_SECRETS} old secrets still sign, which is the limit. A PUT with a new secret ends them all.`;
    throw new ApiError(409, detail, { retryAfterSeconds: Math.ceil((signing[0].until - now) / SECOND_MS) });
  }
  const oldSecrets = [...signing, { secret: current.secret, until: now + ROTATION_GRACE_MS }];
  return { ...current, secret: newSecret(), oldSecrets, ...nextVersion(current.id, { current }, now) };
}

function* urlFaults({ url, auth, profile }: DecryptedEndpoint, policy: AddressPolicy): Iterable<FieldError> {
  if (isPolled({ profile })) return;
  if (url === undefined) return yield { field: 'url', message: 'it is required, unless the profile is poll' };
  const urls = { url, ...(auth?.type === 'oauth2' && { 'auth.tokenUrl': auth.tokenUrl }) };
  for (const [field, text] of Object.entries(urls)) {
    const parsed = new URL(text);
    const isLocalName = policy === 'public' && /(^|\.)localhost\.?$/.test(parsed.hostname);
    const message = whyForbidden(parsed, policy) ?? (isLocalName && whyAddressForbidden(policy));
    if (message) yield { field, message: `${message} (${parsed.protocol}//${parsed.host})` };
  }
}

function* headerFaults({ headers = {}, auth }: DecryptedEndpoint): Iterable<FieldError> {
  for (const [name, value] of Object.entries(headers)) {
    const field = `headers.${name}`;
    if (RESERVED_HEADERS.includes(name)) yield { field, message: RESERVED_MESSAGE };
    else if (auth && name === 'authorization') yield { field, message: 'auth sets this header' };
    else if (value === undefined) yield { field, message: NOTHING_STORED };
  }
}

function* profileFaults(endpoint: DecryptedEndpoint): Iterable<FieldError> {
  const profile = profileOf(endpoint);
  for (const field of PROFILE_FIELDS) {
    if (endpoint[field] === undefined || profile.fields.includes(field)) continue;
    const owner = PROFILE_NAMES.find((name) => PROFILES[name].fields.includes(field));
    yield { field, message: `only the profile ${owner} takes it` };
  }
  yield* profile.faultsOf(endpoint);
}
