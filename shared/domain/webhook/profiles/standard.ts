import {
  newSecret,
  SECRET_PREFIX,
  STANDARD_HEADERS,
  secretBytes,
  standardBody,
  standardSignature,
} from '../../../protocol/standard.ts';
import { SECOND_MS } from '../../time.ts';
import type { Profile } from './profile.ts';

/** As Standard Webhooks has it. */
const SECRET_BYTES = { min: 24, max: 64 } as const;

export const standard: Profile = {
  fields: [],
  canRotate: true,
  secretOf: (typed) => typed?.trim() ?? newSecret(),
  urlOf: ({ url = '' }) => new URL(url),
  ownHeaders: ({ headers }) => headers,
  contentOf: ({ messageType, eventTime, data, merchantId, partnerId, items }) =>
    items ? data : standardBody(messageType, eventTime, data, partnerId && merchantId),

  *faultsOf({ secret }) {
    const bytes = secretBytes(secret);
    const { min, max } = SECRET_BYTES;
    if (secret !== SECRET_PREFIX + bytes.toString('base64') || bytes.length < min || bytes.length > max) {
      yield { field: 'secret', message: `expected ${SECRET_PREFIX} and then ${min} to ${max} bytes in base64` };
    }
  },

  sign({ secret, oldSecrets }, message, now) {
    const body = standard.contentOf(message);
    const signed = { id: message.id, timestampSeconds: Math.floor(now / SECOND_MS), body };
    const secrets = [secret, ...oldSecrets.filter(({ until }) => until > now).map((old) => old.secret)];
    return {
      body,
      headers: {
        'content-type': 'application/json',
        [STANDARD_HEADERS.timestamp]: String(signed.timestampSeconds),
        [STANDARD_HEADERS.signature]: secrets.map((each) => standardSignature(each, signed)).join(' '),
      },
    };
  },
};
