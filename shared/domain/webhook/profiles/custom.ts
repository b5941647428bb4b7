import { createHmac } from 'node:crypto';
import { newSecret, STANDARD_HEADERS } from '../../../protocol/standard.ts';
import { SECOND_MS } from '../../time.ts';
import { RESERVED_HEADERS, RESERVED_MESSAGE } from '../reserved-headers.ts';
import type { Profile, SettingFault, WebhookMessage } from './profile.ts';
import { fillTemplate, hasStrayBrace, placeholdersIn } from './template.ts';

/** Each value is digits or a name, and so is safe in a header. */
const COMMON_PLACEHOLDERS = ['id', 'timestamp', 'type', 'merchantId'] as const;

/** The converted data alone, signed as the receiver already expects. */
export const custom: Profile = {
  fields: ['signature'],
  canRotate: false,
  secretOf: (typed) => typed ?? newSecret(),
  urlOf: ({ url = '' }) => new URL(url),
  contentOf: ({ data }) => data,

  *faultsOf({ signature, headers = {}, auth }) {
    for (const [name, value = ''] of Object.entries(headers)) yield* unknownPlaceholders(`headers.${name}`, value, []);
    if (!signature) return;
    yield* templateFaults('signature.signs', signature.signs, 'body');
    yield* templateFaults('signature.value', signature.value, 'signature');
    const header = signature.header.toLowerCase();
    const message =
      (RESERVED_HEADERS.includes(header) && header !== STANDARD_HEADERS.signature && RESERVED_MESSAGE) ||
      (Object.hasOwn(headers, header) && 'this is one of headers too') ||
      (auth && header === 'authorization' && 'auth sets this header');
    if (message) yield { field: 'signature.header', message };
  },

  ownHeaders({ headers = {} }, message, now) {
    const values = commonValues(message, now);
    return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, fillTemplate(value, values)]));
  },

  sign({ signature, secret }, message, now) {
    const body = message.data;
    const values = commonValues(message, now);
    const headers = { 'content-type': 'application/json', [STANDARD_HEADERS.timestamp]: values.timestamp };
    if (!signature) return { body, headers };
    const { header, algorithm, encoding, signs, value } = signature;
    const hmac = createHmac(algorithm, secret).update(fillTemplate(signs, { ...values, body }));
    const signed = fillTemplate(value, { ...values, signature: hmac.digest(encoding) });
    return { body, headers: { ...headers, [header.toLowerCase()]: signed } };
  },
};

function commonValues(
  { id, messageType, merchantId }: WebhookMessage,
  now: number,
): Record<(typeof COMMON_PLACEHOLDERS)[number], string> {
  return { id, timestamp: String(Math.floor(now / SECOND_MS)), type: messageType, merchantId };
}

function* templateFaults(field: string, template: string, needed: 'body' | 'signature'): Iterable<SettingFault> {
  const unknown = [...unknownPlaceholders(field, template, [needed])];
  if (unknown.length > 0) return yield* unknown;
  const count = placeholdersIn(template).filter((name) => name === needed).length;
  const why = needed === 'body' ? ': a signature that leaves out the body does not protect it' : '';
  if (hasStrayBrace(template)) yield { field, message: 'it has a brace that belongs to no placeholder' };
  else if (count === 0) yield { field, message: `it must hold {${needed}}${why}` };
  else if (count > 1) yield { field, message: `it may hold {${needed}} only once` };
}

function* unknownPlaceholders(field: string, template: string, own: readonly string[]): Iterable<SettingFault> {
  const allowed = [...own, ...COMMON_PLACEHOLDERS];
  const unknown = placeholdersIn(template).find((name) => !allowed.includes(name));
  if (unknown === undefined) return;
  yield { field, message: `{${unknown}} is no placeholder here. Use ${allowed.map((name) => `{${name}}`).join(', ')}` };
}
