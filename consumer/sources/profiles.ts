import { randomUUID, timingSafeEqual } from 'node:crypto';
import { EVENT_HEADERS } from '../../shared/protocol/event-headers.ts';
import { CHINA_OFFSET_MS, jddjSignature } from '../../shared/protocol/jddj.ts';
import { STANDARD_HEADERS, standardSignature } from '../../shared/protocol/standard.ts';
import { parseExactJson } from '../core/exact-json.ts';
import { digest, type Incoming } from '../core/message.ts';
import { fromEnvelope, fromItems, type Item } from './envelopes.ts';

/** A request whose signature holds. */
export interface Verified {
  readonly signedAtMs: number;
  /** Present when the signature leaves part of the request open to change: the signature, and what it came with. */
  readonly binding?: { readonly signature: string; readonly usedFor: string; readonly hasRandomId: boolean };
  /** One message, or those of a batch. */
  read(): Item[];
}

export interface Profile {
  verify(request: Request, body: Buffer, secrets: readonly string[]): Verified | undefined;
  replyBody(ok: boolean, text: string): object;
}

function anyMatch(given: readonly string[], expected: readonly string[]): boolean {
  const candidates = given.map((text) => Buffer.from(text));
  return expected
    .map((text) => Buffer.from(text))
    .some((wanted) => candidates.some((one) => one.length === wanted.length && timingSafeEqual(one, wanted)));
}

function merchantInHeaders(headers: Headers): Pick<Incoming, 'merchantId' | 'isDirect'> {
  const merchantId = headers.get(EVENT_HEADERS.merchantId);
  return merchantId ? { merchantId, isDirect: true } : {};
}

const standard: Profile = {
  verify({ headers }, body, secrets) {
    const id = headers.get(STANDARD_HEADERS.id);
    const timestampSeconds = Number(headers.get(STANDARD_HEADERS.timestamp));
    const signatures = headers.get(STANDARD_HEADERS.signature)?.split(' ');
    if (!id || !signatures) return undefined;
    const expected = secrets.map((secret) => standardSignature(secret, { id, timestampSeconds, body }));
    if (!anyMatch(signatures, expected)) return undefined;
    return {
      signedAtMs: timestampSeconds * 1_000,
      read() {
        const json = parseExactJson(new TextDecoder().decode(body));
        const items = fromItems(json) ?? [{ ...fromEnvelope(json), id }];
        return items.map((item) => ({ ...item, ...(item.merchantId === undefined && merchantInHeaders(headers)) }));
      },
    };
  },
  replyBody: (ok, message) => ({ ok, message }),
};

const jddj: Profile = {
  verify({ url, headers }, body, secrets) {
    const fields = Object.fromEntries(new URLSearchParams(body.toString()));
    const { sign = '', timestamp = '', app_key: appKey = '', token = '', jd_param_json: json = '' } = fields;
    const signature = sign.toUpperCase();
    const expected = secrets.map((secret) => jddjSignature(secret, fields));
    if (!anyMatch([signature], expected)) return undefined;
    const type = new URL(url).pathname.split('/').findLast(Boolean) ?? '';
    // The header tells equal events apart, but is unsigned: alone, it would let one message pose as another's duplicate.
    const sentId = headers.get(STANDARD_HEADERS.id);
    // Without it, nothing tells a retry from a second, equal event, and that must not be dropped.
    const id = digest([appKey, token, type, json, sentId || randomUUID()]);
    // The form has no field for a partner's store. The binding keeps a copy from posing as another store's.
    const storeId = headers.has(EVENT_HEADERS.partnerId) ? headers.get(EVENT_HEADERS.merchantId) : null;
    const merchant = storeId ? { merchantId: storeId } : merchantInHeaders(headers);
    return {
      signedAtMs: Date.parse(`${timestamp.replace(' ', 'T')}Z`) - CHINA_OFFSET_MS,
      binding: { signature, usedFor: storeId ? digest([id, storeId]) : id, hasRandomId: !sentId },
      read: () => [{ id, type, ...merchant, jddj: { appKey, token }, data: parseExactJson(json) }],
    };
  },
  replyBody: (ok, msg) => ({ code: ok ? '0' : '-1', msg, data: '' }),
};

export const PROFILES = { standard, jddj };
