import { isUtf8 } from 'node:buffer';
import { expected } from '../../shared/api/fields.ts';
import { check } from '../../shared/api/problem.ts';
import { eventSchema } from '../../shared/api/publishing.ts';
import { type Json, JsonError, parseJson, stringifyJson } from '../../shared/domain/json/exact-json.ts';
import { MAX_DATA_DEPTH, MAX_DATA_VALUES } from '../../shared/domain/json/limits.ts';
import { toPlain } from '../../shared/domain/json/plain.ts';
import { isoTime } from '../../shared/domain/time.ts';
import type { Fault } from '../failure.ts';
import { notTextIn } from '../input.ts';
import { type Line, MAX_LINE_BYTES } from './lines.ts';

export interface Event {
  readonly topic: string;
  readonly merchantId: string;
  readonly id: string;
  readonly data: Json;
  readonly orderKey: string | undefined;
  readonly deliverAt: string | undefined;
}

/** An event on its way, with its size in a request. */
export interface Outgoing {
  readonly line: number | undefined;
  readonly event: Event;
  readonly bytes: number;
  /** Of an event whose id was made from it. */
  readonly hash: string | undefined;
}

export type IdMaker = (topic: string, merchantId: string, data: string) => { id: string; hash?: string };

/** A fault in place of text that is not JSON. */
export function jsonOrFault(text: string, firstLine = 1): { json: Json } | Fault {
  try {
    return { json: parseJson(text, { maxDepth: MAX_DATA_DEPTH + 1, maxValues: MAX_DATA_VALUES }) };
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (error.kind === 'depth') return { message: `data may be nested ${MAX_DATA_DEPTH} levels deep` };
    const place = (_: string, line: string): string => (line === '1' ? '' : `line ${firstLine + Number(line) - 1}, `);
    return { message: error.message.replace(/line (\d+), /, place) };
  }
}

export function outgoingOrFault(json: Json, defaults: object, makeId: IdMaker, line?: number): Outgoing | Fault {
  if (!(json instanceof Map)) {
    return { line, message: expected('an object with topic, merchantId and data', json) };
  }
  const given = Array.from(json, ([key, value]) => [key, key === 'data' ? value : toPlain(value)]);
  const checked = check(eventSchema, { ...defaults, ...Object.fromEntries(given) });
  if ('errors' in checked) {
    return { line, message: checked.errors.map(({ field, message }) => `${field}: ${message}`).join('; ') };
  }
  const { topic, merchantId, id, orderKey, deliverAt } = checked.value;
  const timing = {
    orderKey: orderKey ?? undefined,
    deliverAt: typeof deliverAt === 'number' ? isoTime(deliverAt) : undefined,
  };
  const data = checked.value.data as Json;
  const text = stringifyJson(data);
  const made = id ? undefined : makeId(topic, merchantId, text);
  const envelope = { topic, merchantId, id: made?.id ?? (id as string), ...timing };
  const bytes = Buffer.byteLength(`${JSON.stringify(envelope)},"data":${text},`);
  return { line, event: { ...envelope, data }, bytes, hash: made?.hash };
}

/** Nothing for an empty line. */
export function readEntry(
  { number: line, bytes }: Line,
  defaults: object,
  makeId: IdMaker,
): Outgoing | Fault | undefined {
  if (!bytes) return { line, message: `an event may have ${MAX_LINE_BYTES} bytes as it is written` };
  // No text holds a NUL.
  if (!isUtf8(bytes) || bytes.includes(0)) return { line, message: notTextIn() };
  const text = bytes.toString();
  if (!text.trim()) return undefined;
  const parsed = jsonOrFault(text, line);
  return 'json' in parsed ? outgoingOrFault(parsed.json, defaults, makeId, line) : { line, ...parsed };
}
