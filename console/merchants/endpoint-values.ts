import { randomId } from '@mantine/hooks';
import type { EndpointView } from '../../shared/api/endpoints.ts';
import type { ProfileName } from '../../shared/domain/config/endpoint.ts';
import { ALL_TYPES } from '../../shared/domain/config/names.ts';
import { conditionDraft, conditionOf } from '../types/editor/rule-draft.ts';
import { readNumber, readValues, writeValues } from '../ui/typed.ts';

export const FORMATS: Readonly<Record<ProfileName, string>> = {
  standard: 'Standard Webhooks',
  jddj: 'JDDJ',
  custom: 'Custom',
  poll: 'Polling',
};

/** What the endpoint form holds. A secret that is left empty stays as it is stored. */
export function valuesOf(endpoint: EndpointView | undefined) {
  const { auth, tls, signature } = endpoint ?? {};
  const oauth = auth?.type === 'oauth2' ? auth : undefined;
  return {
    id: endpoint?.id ?? '',
    url: endpoint?.url ?? '',
    takesAll: endpoint?.messageTypes.includes(ALL_TYPES) ?? true,
    messageTypes: endpoint?.messageTypes.filter((name) => name !== ALL_TYPES) ?? [],
    takesUnknown: false,
    when: endpoint?.when?.map(conditionDraft) ?? [],
    ordered: endpoint?.ordered ?? false,
    takesBatches: endpoint?.batch !== undefined,
    maxSize: String(endpoint?.batch?.maxSize ?? ''),
    maxWaitSeconds: String(endpoint?.batch?.maxWaitSeconds ?? ''),
    alertAfterMinutes: String(endpoint?.alertAfterMinutes ?? ''),
    profile: endpoint?.profile ?? 'standard',
    appKey: endpoint?.appKey ?? '',
    token: '',
    secret: '',
    isSigned: endpoint?.profile !== 'custom' || signature !== undefined,
    signatureHeader: signature?.header ?? '',
    algorithm: signature?.algorithm ?? 'sha256',
    encoding: signature?.encoding ?? 'hex',
    signs: signature?.signs ?? '{body}',
    signatureValue: signature?.value ?? '{signature}',
    authType: (auth?.type ?? 'none') as 'none' | 'basic' | 'oauth2',
    username: auth?.type === 'basic' ? auth.username : '',
    password: '',
    tokenUrl: oauth?.tokenUrl ?? '',
    clientId: oauth?.clientId ?? '',
    clientSecret: '',
    scope: oauth?.scope ?? '',
    hasClientCert: tls?.cert !== undefined,
    cert: '',
    key: '',
    hasCa: tls?.ca !== undefined,
    ca: '',
    rateLimitPerSecond: String(endpoint?.rateLimitPerSecond ?? ''),
    successPath: endpoint?.success?.path ?? '',
    successValues: writeValues(endpoint?.success?.values ?? []),
    headers: Object.keys(endpoint?.headers ?? {}).map((name) => ({ key: randomId(), name, value: '', isStored: true })),
  };
}

export type Values = ReturnType<typeof valuesOf>;
export const headerName = ({ name }: { name: string }): string => name.trim().toLowerCase();

function authOf({ authType: type, username, password, tokenUrl, clientId, clientSecret, scope }: Values): unknown {
  if (type === 'basic') return { type, username, password: password || null };
  return type === 'oauth2' ? { type, tokenUrl, clientId, clientSecret: clientSecret || null, scope } : undefined;
}

function tlsOf({ hasClientCert, cert, key, hasCa, ca }: Values): unknown {
  return { ...(hasClientCert && { cert: cert || null, key: key || null }), ...(hasCa && { ca: ca || null }) };
}

export function bodyOf(values: Values): unknown {
  const { url, profile, successPath, successValues, headers, algorithm, encoding, signs } = values;
  const signature = { header: values.signatureHeader, algorithm, encoding, signs, value: values.signatureValue };
  const given = headers.filter(({ name, value }) => name || value);
  const common = {
    profile,
    messageTypes: values.takesAll ? [ALL_TYPES] : values.messageTypes,
    when: values.when.map(conditionOf),
    ordered: values.ordered,
  };
  if (profile === 'poll') return { ...common, alertAfterMinutes: readNumber(values.alertAfterMinutes) };
  const batch = { maxSize: readNumber(values.maxSize), maxWaitSeconds: readNumber(values.maxWaitSeconds) };
  return {
    url,
    ...common,
    batch: values.takesBatches && profile !== 'jddj' ? batch : undefined,
    secret: values.secret || undefined,
    ...(profile === 'jddj' && { appKey: values.appKey || undefined, token: values.token || undefined }),
    ...(profile === 'custom' && values.isSigned && { signature }),
    auth: authOf(values),
    tls: tlsOf(values),
    rateLimitPerSecond: readNumber(values.rateLimitPerSecond),
    success: successPath || successValues ? { path: successPath.trim(), values: readValues(successValues) } : undefined,
    headers: Object.fromEntries(given.map((each) => [headerName(each), each.value || (each.isStored ? null : '')])),
  };
}
