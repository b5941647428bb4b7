import { isUtf8 } from 'node:buffer';
import { depthOf, type Json, JsonError, parseJson, stringifyJson } from '../../../shared/domain/json/exact-json.ts';
import { exceedsBytes, MAX_DATA_BYTES, MAX_DATA_DEPTH } from '../../../shared/domain/json/limits.ts';
import { toPlain } from '../../../shared/domain/json/plain.ts';
import { ApiError, fieldError } from './problem.ts';

export interface BodyOptions {
  /** Elsewhere an empty body is refused: as a PUT it would reset every field. */
  readonly optional?: true;
  readonly maxBytes?: number;
  readonly maxDepth?: number;
}

/** Room for data at its own limit that is indented, or has every character escaped. */
const MAX_BODY_BYTES = 2 * 1024 * 1024;

/** Whatever its content type says. */
export function parseBody(bytes: Buffer, { optional, maxBytes = MAX_BODY_BYTES, maxDepth }: BodyOptions = {}): unknown {
  if (bytes.length === 0 && optional) return {};
  if (bytes.length === 0) throw new ApiError(400, 'The body is empty. Send a JSON object, or {} for the defaults.');
  if (bytes.length > maxBytes) throw new ApiError(413, `The body has ${bytes.length} bytes; the limit is ${maxBytes}.`);
  if (!isUtf8(bytes)) throw new ApiError(400, 'The body is not UTF-8. Save or send it in that encoding.');
  try {
    return plainAroundData(parseJson(bytes.toString(), { maxDepth }));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (error.kind === 'syntax') throw new ApiError(400, error.message);
    throw new ApiError(413, `${error.message}. The limit for data is ${MAX_DATA_DEPTH} levels.`);
  }
}

/** An event's data is most of a body and no schema looks into it, so it stays as it was parsed. */
function plainAroundData(json: Json): unknown {
  if (!(json instanceof Map)) return toPlain(json);
  const member = (key: string, value: Json): unknown => {
    if (key === 'data') return value;
    return key === 'events' && Array.isArray(value) ? value.map(plainAroundData) : toPlain(value);
  };
  return Object.fromEntries(Array.from(json, ([key, value]) => [key, member(key, value)]));
}

/** The `data` of a parsed body as compact JSON, if it is within the limits. */
export function dataText(data: unknown): string {
  const json = data as Json;
  const depth = depthOf(json);
  if (depth > MAX_DATA_DEPTH) {
    throw fieldError(413, 'data', `it is nested ${depth} levels deep; the limit is ${MAX_DATA_DEPTH}`);
  }
  const text = stringifyJson(json);
  if (exceedsBytes(text, MAX_DATA_BYTES)) {
    const limit = `${MAX_DATA_BYTES} (${MAX_DATA_BYTES / 1024} KiB)`;
    throw fieldError(413, 'data', `it has ${Buffer.byteLength(text)} bytes; the limit is ${limit}`);
  }
  return text;
}
