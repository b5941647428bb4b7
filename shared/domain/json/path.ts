import { type Json, JsonError, parseJson } from './exact-json.ts';
import { excerpt } from './excerpt.ts';
import { memoize } from './memoize.ts';

/** A key of an object, or an index into an array. */
export type Step = string | number;

export class PathError extends Error {
  override readonly name = 'PathError';

  constructor(path: string, cause: string) {
    super(`${excerpt(path)} is not a path: ${cause}`);
  }
}

const STEP = /\.(?<key>[^.[\]]+)|\[(?<index>\d{1,9})\]|\[(?<quoted>"(?:[^"\\]|\\.)*")\]/y;

/** Reads `order.items[0].sku`. `["a.b"]` names any key at all, and a leading `$` or `@` is the value itself. */
export function parsePath(path: string): Step[] {
  if (path === '') throw new PathError(path, 'it is empty');
  const steps = anchorOf(path) ? path.slice(1) : path.startsWith('[') ? path : `.${path}`;
  const parsed: Step[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < steps.length; ) {
    const rest = steps.slice(STEP.lastIndex);
    const { key, index, quoted } = STEP.exec(steps)?.groups ?? {};
    if (key !== undefined) parsed.push(bareKey(path, key));
    else if (index !== undefined) parsed.push(Number(index));
    else if (quoted !== undefined) parsed.push(quotedKey(path, quoted));
    else if (rest.startsWith('.')) throw new PathError(path, 'a key is missing next to a dot');
    else throw new PathError(path, `expected .key, [0] or ["key"] at ${excerpt(rest)}`);
  }
  return parsed;
}

/** Inside a rule's `each`, `$` starts from the event and `@` from the element. `$ref` and `@type` are plain keys. */
export function anchorOf(path: string): '$' | '@' | undefined {
  return /^[$@](?=$|[.[])/.exec(path)?.[0] as '$' | '@' | undefined;
}

function bareKey(path: string, key: string): string {
  if (key === '*') throw new PathError(path, 'there are no wildcards; write ["*"] for a key of that name');
  if (key !== key.trim()) {
    throw new PathError(path, `a key starts or ends with a space; remove it, or write [${excerpt(key)}]`);
  }
  return key;
}

function quotedKey(path: string, quoted: string): string {
  try {
    return parseJson(quoted) as string;
  } catch (error) {
    throw error instanceof JsonError ? new PathError(path, 'a quoted key must be a JSON string') : error;
  }
}

/** `parsePath`, remembered. */
export const stepsOf: (path: string) => readonly Step[] = memoize(parsePath);

/** Undefined when the path leads nowhere. Throws PathError when it is malformed. */
export function valueAt(value: Json, path: string): Json | undefined {
  return follow(value, stepsOf(path));
}

export function follow(value: Json, steps: readonly Step[]): Json | undefined {
  let current: Json | undefined = value;
  for (const step of steps) {
    if (typeof step === 'string') current = current instanceof Map ? current.get(step) : undefined;
    else current = Array.isArray(current) ? current[step] : undefined;
    if (current === undefined) break;
  }
  return current;
}
