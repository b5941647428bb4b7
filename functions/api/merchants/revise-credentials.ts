import { createSecureContext } from 'node:tls';
import type { AuthRequest, TlsRequest } from '../../../shared/api/credentials.ts';
import type { FieldError } from '../../../shared/api/problem.ts';
import type { DecryptedEndpoint, TlsSettings } from '../../../shared/domain/config/endpoint.ts';
import { certificateView, PemError, readCertificates, readPrivateKey } from './pem.ts';

export const NOTHING_STORED = 'null keeps the stored value, and there is none';

interface Revision {
  readonly current: DecryptedEndpoint | undefined;
  readonly url: string | undefined;
  /** Takes what is wrong. */
  readonly errors: FieldError[];
}

/** A stored password is kept only for the servers that it was given for. Otherwise a PUT could have it sent anywhere. */
export function revisedAuth(
  request: AuthRequest | undefined,
  { current, url, errors }: Revision,
): DecryptedEndpoint['auth'] {
  if (!request) return undefined;
  const stored = current?.auth;
  const keep = (field: string, value: string | undefined, isMoved: boolean): string => {
    const message =
      value === undefined ? 'it is needed, and none is stored' : isMoved && 'give it again for the new host';
    if (message) errors.push({ field: `auth.${field}`, message });
    return value ?? '';
  };
  const isMoved = differInOrigin(current?.url, url);
  if (request.type === 'basic') {
    const old = stored?.type === 'basic' ? stored : undefined;
    return { ...request, password: request.password ?? keep('password', old?.password, isMoved) };
  }
  const old = stored?.type === 'oauth2' ? stored : undefined;
  const isAnyMoved = isMoved || differInOrigin(old?.tokenUrl, request.tokenUrl);
  const clientSecret = request.clientSecret ?? keep('clientSecret', old?.clientSecret, isAnyMoved);
  return { ...request, clientSecret, scope: request.scope || undefined };
}

function differInOrigin(before: string | undefined, after: string | undefined): boolean {
  return before === undefined || after === undefined || new URL(before).origin !== new URL(after).origin;
}

/** Each part is stored in one spelling, so that the same certificate again is no change. */
export function revisedTls(
  request: TlsRequest | undefined,
  { current, url, errors }: Revision,
  now: number,
): TlsSettings | undefined {
  const errorsBefore = errors.length;
  const part = (name: keyof TlsSettings, read: (text: string) => string): string | undefined => {
    const given = request?.[name];
    const stored = current?.tls?.[name];
    try {
      if (given === null && stored === undefined) throw new PemError(NOTHING_STORED);
      return given === null ? stored : given === undefined ? undefined : read(given);
    } catch (error) {
      if (!(error instanceof PemError)) throw error;
      errors.push({ field: `tls.${name}`, message: error.message });
      return undefined;
    }
  };
  const certificates = (text: string): string => readCertificates(text).join('');
  const tls = {
    cert: part('cert', certificates),
    key: part('key', (text) => readPrivateKey(text).export({ type: 'pkcs8', format: 'pem' }).toString()),
    ca: part('ca', certificates),
  };
  if (errors.length > errorsBefore || !Object.values(tls).some(Boolean)) return undefined;
  if (url && new URL(url).protocol !== 'https:') errors.push({ field: 'tls', message: 'it needs an https URL' });
  // What is stored is not judged again, so that an expired certificate does not block other changes.
  const isSameClient = tls.cert === current?.tls?.cert && tls.key === current?.tls?.key;
  const fault = isSameClient ? undefined : clientFault(tls, now);
  if (fault) errors.push(fault);
  return tls;
}

function clientFault({ cert, key }: TlsSettings, now: number): FieldError | undefined {
  if (cert === undefined) return key ? { field: 'tls.cert', message: 'a key needs its certificate' } : undefined;
  if (key === undefined) return { field: 'tls.key', message: 'a certificate needs its private key' };
  const [own] = readCertificates(cert);
  if (!own?.checkPrivateKey(readPrivateKey(key))) {
    return { field: 'tls.key', message: 'it is not the key of the first certificate in tls.cert' };
  }
  const { expiresAt } = certificateView(own);
  if (Date.parse(expiresAt) <= now) return { field: 'tls.cert', message: `it expired at ${expiresAt}` };
  try {
    createSecureContext({ cert, key });
    return undefined;
  } catch (error) {
    return { field: 'tls.cert', message: `TLS cannot use it: ${(error as { reason?: string }).reason}` };
  }
}
