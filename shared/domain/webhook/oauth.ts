import type { OAuthClient } from '../config/endpoint.ts';
import { JsonError, parseJson } from '../json/exact-json.ts';
import { toPlain } from '../json/plain.ts';
import { HOUR_MS, SECOND_MS } from '../time.ts';
import type { Reply } from './reply.ts';
import { type HttpRequest, USUAL_HEADERS } from './request.ts';

// The messages of OAuth 2's client credentials grant: RFC 6749, section 4.4.

/** Where a token request carries the client's id and secret. The RFC demands the first, and many servers take only the second. */
export type ClientAuthStyle = 'header' | 'body';

export type TokenAnswer = { readonly accessToken: string; readonly lifeMs: number } | NonNullable<Reply['broken']>;

/** For a server that does not say. A 401 renews a token sooner. */
const DEFAULT_LIFE_MS = HOUR_MS;
const MAX_TOKEN_LENGTH = 16 * 1024;
/** No other text of the server's goes into an error, which can end up in an SMS. */
const ERROR_CODES: readonly unknown[] = [
  'invalid_request',
  'invalid_client',
  'invalid_grant',
  'unauthorized_client',
  'unsupported_grant_type',
  'invalid_scope',
];

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export function tokenRequest(
  { tokenUrl, clientId, clientSecret, scope }: OAuthClient,
  style: ClientAuthStyle,
): HttpRequest {
  const fields = {
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(style === 'body' && { client_id: clientId, client_secret: clientSecret }),
  };
  const authorization = basicAuthorization(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
  const headers = {
    ...USUAL_HEADERS,
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
    ...(style === 'header' && { authorization }),
  };
  return { method: 'POST', url: new URL(tokenUrl), headers, body: new URLSearchParams(fields).toString() };
}

export function readTokenReply({ status, body, broken }: Reply): TokenAnswer {
  const failed = (cause: string | undefined): TokenAnswer => ({ ...broken, error: `token server: ${cause}` });
  const { access_token: accessToken, expires_in: expiresIn, error } = fieldsOf(body);
  if (status === undefined) return failed(broken?.error);
  if (status < 200 || status >= 300) return failed(`HTTP ${status}${ERROR_CODES.includes(error) ? ` (${error})` : ''}`);
  if (typeof accessToken !== 'string') return failed(broken?.error ?? 'the reply has no access_token');
  if (accessToken.length > MAX_TOKEN_LENGTH || !/^[!-~]+$/.test(accessToken)) {
    return failed('its access_token cannot be sent in a header');
  }
  const seconds = Number(expiresIn ?? Number.NaN);
  return { accessToken, lifeMs: seconds >= 0 ? seconds * SECOND_MS : DEFAULT_LIFE_MS };
}

function fieldsOf(body: string): Record<string, unknown> {
  try {
    return { ...(toPlain(parseJson(body)) as object) };
  } catch (error) {
    if (error instanceof JsonError) return {};
    throw error;
  }
}
