import tls from 'node:tls';
import type { TlsSettings } from '../domain/config/endpoint.ts';
import { digest } from '../domain/digest.ts';

/** What bmq shows a server, and what it trusts. Connections and TLS sessions are reused only within one identity. */
export interface TlsIdentity {
  readonly id: string;
  createContext(): tls.SecureContext;
}

const ANONYMOUS: TlsIdentity = { id: '', createContext: () => tls.createSecureContext() };

/** With `alsoPublic`, the public authorities are trusted beside a private one. */
export function tlsIdentity(settings: TlsSettings | undefined, alsoPublic = false): TlsIdentity {
  if (!settings) return ANONYMOUS;
  const { cert, key, ca } = settings;
  return {
    id: digest([cert ?? '', key ?? '', ca ?? '', Number(alsoPublic)], 64),
    createContext: () =>
      tls.createSecureContext({ cert, key, ca: ca && alsoPublic ? [ca, ...tls.rootCertificates] : ca }),
  };
}

/** Names a server together with the identity that calls it. */
export function peerKey({ origin }: URL, { id }: TlsIdentity): string {
  return `${origin}#${id}`;
}
