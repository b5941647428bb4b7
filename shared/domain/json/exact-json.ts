/** A JSON number as it was spelled. A double would round 19-digit ids and turn `10.50` into `10.5`. */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }
}

/** Objects are Maps, because plain objects move integer-like keys to the front and give `__proto__` a meaning. */
export type Json = null | boolean | string | ExactNumber | Json[] | Map<string, Json>;

export class JsonError extends Error {
  override readonly name = 'JsonError';
  readonly kind: 'syntax' | 'depth';

  constructor(kind: 'syntax' | 'depth', message: string) {
    super(message);
    this.kind = kind;
  }
}

/** Leaves room for the envelope around data that is itself at the depth limit. */
const DEFAULT_MAX_DEPTH = 80;

/** Reads strict JSON (RFC 8259). A repeated key keeps its first place and its last value, as with `JSON.parse`. */
export function parseJson(text: string, options?: { maxDepth?: number }): Json {
  const source = text.startsWith('\uFEFF') ? text.slice(1) : text;
  return new Reader(source, options?.maxDepth ?? DEFAULT_MAX_DEPTH).document();
}

/** Compact, and always well-formed Unicode: a lone surrogate is written as an escape. */
export function stringifyJson(value: Json): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (value instanceof ExactNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(',')}]`;
  if (!(value instanceof Map)) return String(value);
  let members = '';
  for (const [key, member] of value) members += `${members && ','}${JSON.stringify(key)}:${stringifyJson(member)}`;
  return `{${members}}`;
}

/** How many arrays and objects are nested. A scalar is 0. */
export function depthOf(value: Json): number {
  if (!(value instanceof Map || Array.isArray(value))) return 0;
  let deepest = 0;
  for (const member of value.values()) deepest = Math.max(deepest, depthOf(member));
  return deepest + 1;
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\dA-Fa-f]{4})/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids exactly these inside a string
const UNESCAPED = /[^"\\\x00-\x1f]*/y;

class Reader {
  private readonly text: string;
  private readonly maxDepth: number;
  private at = 0;

  constructor(text: string, maxDepth: number) {
    this.text = text;
    this.maxDepth = maxDepth;
  }

  document(): Json {
    const value = this.value(0);
    if (this.peek() !== undefined) throw this.unexpected('the end of the text');
    return value;
  }

  private value(depth: number): Json {
    const first = this.peek();
    if (first === '"') return this.string();
    if (first === '{' || first === '[') {
      if (depth >= this.maxDepth) {
        throw new JsonError('depth', `JSON is nested more than ${this.maxDepth} levels deep at ${this.position()}`);
      }
      this.at++;
      return first === '{' ? this.object(depth + 1) : this.array(depth + 1);
    }
    const start = this.at;
    if (this.skip(NUMBER)) return new ExactNumber(this.text.slice(start, this.at));
    if (this.take('true')) return true;
    if (this.take('false')) return false;
    if (this.take('null')) return null;
    throw this.unexpected('a value');
  }

  private object(depth: number): Json {
    const members = new Map<string, Json>();
    if (this.take('}')) return members;
    do {
      if (this.peek() !== '"') throw this.unexpected('a key in double quotes');
      const key = this.string();
      if (!this.take(':')) throw this.unexpected('":"');
      members.set(key, this.value(depth));
    } while (this.take(','));
    if (!this.take('}')) throw this.unexpected('"," or "}"');
    return members;
  }

  private array(depth: number): Json {
    const elements: Json[] = [];
    if (this.take(']')) return elements;
    do elements.push(this.value(depth));
    while (this.take(','));
    if (!this.take(']')) throw this.unexpected('"," or "]"');
    return elements;
  }

  private string(): string {
    const start = this.at++;
    let escaped = false;
    for (this.skip(UNESCAPED); this.text[this.at] === '\\'; this.skip(UNESCAPED)) {
      if (!this.skip(ESCAPE)) throw this.unexpected('an escape such as \\n, \\\\ or \\u00e9');
      escaped = true;
    }
    if (this.text[this.at] !== '"') throw this.unexpected('the closing quote of a string');
    this.at++;
    return escaped ? JSON.parse(this.text.slice(start, this.at)) : this.text.slice(start + 1, this.at - 1);
  }

  /** The next character that is not white space. */
  private peek(): string | undefined {
    let next = this.text[this.at];
    while (next === ' ' || next === '\n' || next === '\r' || next === '\t') next = this.text[++this.at];
    return next;
  }

  private take(token: string): boolean {
    const found = this.peek() === token[0] && (token.length === 1 || this.text.startsWith(token, this.at));
    if (found) this.at += token.length;
    return found;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    const found = pattern.test(this.text);
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  private unexpected(expected: string): JsonError {
    const code = this.text.codePointAt(this.at);
    const found = code === undefined ? 'the end of the text' : JSON.stringify(String.fromCodePoint(code));
    return new JsonError('syntax', `Invalid JSON at ${this.position()}: expected ${expected}, found ${found}`);
  }

  private position(): string {
    const lines = this.text.slice(0, this.at).split('\n');
    return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
  }
}
