import { createHmac, randomBytes } from 'node:crypto';

/** The `standard` profile: https://www.standardwebhooks.com */
export const STANDARD_HEADERS = {
  id: 'webhook-id',
  timestamp: 'webhook-timestamp',
  signature: 'webhook-signature',
} as const;

export const SECRET_PREFIX = 'whsec_';

export interface SignedContent {
  readonly id: string;
  readonly timestampSeconds: number;
  readonly body: string | Uint8Array;
}

export function newSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}

export function secretBytes(secret: string): Buffer {
  return Buffer.from(secret.startsWith(SECRET_PREFIX) ? secret.slice(SECRET_PREFIX.length) : secret, 'base64');
}

/** One entry of the space-separated `webhook-signature` header. */
export function standardSignature(secret: string, { id, timestampSeconds, body }: SignedContent): string {
  return `v1,${createHmac('sha256', secretBytes(secret)).update(`${id}.${timestampSeconds}.`).update(body).digest('base64')}`;
}

/** The body, joined as text so that `dataJson` keeps its key order and number spelling. A partner is told the store. */
export function standardBody(type: string, timestamp: string, dataJson: string, storeId?: string): string {
  const store = storeId === undefined ? '' : `"merchantId":${JSON.stringify(storeId)},`;
  return `{"type":${JSON.stringify(type)},"timestamp":${JSON.stringify(timestamp)},${store}"data":${dataJson}}`;
}
