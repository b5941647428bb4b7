import { AddressError } from './dialer.ts';

const INCOMPLETE_CHAIN = 'incomplete certificate chain: the server must also send its intermediate certificates';
const CLIENT_REFUSED = 'the server refused the client certificate';
const OLD_TLS = 'the server must offer TLS 1.2 or later';

/** Each says what the merchant can do, and is short enough for an SMS. */
const TLS_ERRORS: Readonly<Record<string, string>> = {
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: INCOMPLETE_CHAIN,
  UNABLE_TO_GET_ISSUER_CERT: INCOMPLETE_CHAIN,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: 'the certificate chain reaches no trusted authority: send the whole chain',
  DEPTH_ZERO_SELF_SIGNED_CERT: 'the certificate is self-signed: use one from a public authority, or set tls.ca',
  SELF_SIGNED_CERT_IN_CHAIN: 'the certificate is from an authority that is neither public nor in tls.ca',
  CERT_HAS_EXPIRED: 'the certificate has expired: renew it',
  CERT_NOT_YET_VALID: 'the certificate is not valid yet',
  ERR_TLS_CERT_ALTNAME_INVALID: "the certificate is for another host name than the URL's",
  ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED: 'the server wants a client certificate: set tls.cert and tls.key',
  ERR_SSL_TLSV1_ALERT_UNKNOWN_CA: `${CLIENT_REFUSED}: it does not know its authority`,
  ERR_SSL_SSLV3_ALERT_BAD_CERTIFICATE: CLIENT_REFUSED,
  ERR_SSL_SSLV3_ALERT_CERTIFICATE_EXPIRED: `${CLIENT_REFUSED}: it has expired`,
  ERR_SSL_WRONG_VERSION_NUMBER: 'the server does not speak HTTPS on that port',
  ERR_SSL_PACKET_LENGTH_TOO_LONG: 'the server does not speak HTTPS on that port',
  ERR_SSL_UNSUPPORTED_PROTOCOL: OLD_TLS,
  ERR_SSL_TLSV1_ALERT_PROTOCOL_VERSION: OLD_TLS,
  ERR_SSL_UNSAFE_LEGACY_RENEGOTIATION_DISABLED: 'the server lacks secure TLS renegotiation: update its TLS library',
  ERR_SSL_DH_KEY_TOO_SMALL: "the server's Diffie-Hellman key is too small: use 2048 bits",
};

const NETWORK_ERRORS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection closed',
  EPIPE: 'connection closed',
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'host lookup failed',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'no route to the host',
};

/** From the code alone: an error's message can quote the URL or a header. */
export function describeError(error: NodeJS.ErrnoException): string {
  if (error instanceof AddressError) return error.message;
  const { code = 'unknown' } = error;
  const cause = NETWORK_ERRORS[code] ?? (/SSL|TLS|CERT/.test(code) ? 'TLS failed' : 'request failed');
  // OpenSSL 3.2 renamed the alerts.
  return TLS_ERRORS[code.replace('SSL/TLS_', 'SSLV3_')] ?? `${cause} (${code})`;
}
