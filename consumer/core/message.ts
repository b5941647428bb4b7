import { createHash } from 'node:crypto';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { PermanentError } from './errors.ts';

/** A message as a source hands it over: authentic, but with its data unchecked. */
export interface Incoming<Data = unknown> {
  /** The same on every attempt. */
  readonly id: string;
  readonly type: string;
  /** When the event happened, in ISO 8601, if the source says. */
  readonly timestamp?: string | undefined;
  /** Whose event it is: for webhooks, and for events that bmq's API put on the bus. It is part of the message's key. */
  readonly merchantId?: string | undefined;
  /** A webhook to the merchant's own endpoint. No signature covers its `merchantId`, so the key leaves that out. */
  readonly isDirect?: true | undefined;
  /** The signed fields by which a `jddj` receiver that serves several merchants tells them apart. */
  readonly jddj?: { readonly appKey: string; readonly token: string };
  readonly data: Data;
}

export interface Message<Data = unknown> extends Incoming<Data> {
  /** What duplicates of this message share: 64 hex digits, also fit for a unique column or another API's key. */
  readonly key: string;
}

export type KeyField = string | number | bigint | boolean | Date;

export function digest(parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex');
}

/** A missing field must fail: as text it would give different messages one key, and all but the first would vanish. */
export function keyFieldTexts(key: KeyField | readonly KeyField[]): string[] {
  const fields: unknown[] = [key].flat();
  if (fields.length === 0) throw new PermanentError('The idempotency key has no fields');
  return fields.map((field, index) => {
    if (field instanceof Date && !Number.isNaN(field.getTime())) return field.toISOString();
    if (field == null || field === '' || typeof field === 'object' || Number.isNaN(field)) {
      throw new PermanentError(`Field ${index + 1} of the idempotency key is missing, empty or not a plain value`);
    }
    return String(field);
  });
}

const ISSUES_SHOWN = 5;

export async function validate<Data>(schema: StandardSchemaV1<unknown, Data>, value: unknown): Promise<Data> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  const issues = result.issues.slice(0, ISSUES_SHOWN).map(({ path = [], message }) => {
    const steps = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return `${['data', ...steps].join('.')}: ${message}`;
  });
  throw new PermanentError(`The message does not fit its schema. ${issues.join('; ')}`);
}
