import type { Clock } from '../shared/clock.ts';
import { stringifyPlain } from '../shared/domain/json/plain.ts';
import type { Fault } from './failure.ts';

interface Output {
  readonly isTTY?: boolean;
  write(text: string): unknown;
}

/** All that a command has of its process. */
export interface Io {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly stdin: () => AsyncIterable<Buffer> & { readonly isTTY?: boolean };
  readonly stdout: Output;
  readonly stderr: Output;
  readonly clock: Clock;
}

const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu;
const CLEAR_LINE = '\r\u001b[K';
const PROGRESS_EVERY_MS = { terminal: 100, log: 2000 } as const;

/** The escapes mean the same characters inside the quoted strings of JSON and YAML. */
function inert(line: string): string {
  return line.replaceAll(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Results go to stdout and all else to stderr, and no text in either can steer the terminal. */
export class Terminal {
  #progressAt: number;
  #progressShows = false;

  constructor(
    private readonly io: Io,
    readonly json: boolean,
  ) {
    this.#progressAt = io.clock.now();
  }

  say(line: string): void {
    this.#write(this.io.stderr, [line]);
  }

  fault({ line, field, message }: Fault): void {
    this.say([line && `Line ${line}`, field, message].filter(Boolean).join(': '));
  }

  result(value: object, lines: readonly string[]): void {
    this.#write(this.io.stdout, this.json ? stringifyPlain(value, 2).split('\n') : lines);
  }

  progress(line: string): void {
    const { stderr, clock } = this.io;
    if (clock.now() < this.#progressAt + PROGRESS_EVERY_MS[stderr.isTTY ? 'terminal' : 'log']) return;
    this.#progressAt = clock.now();
    this.#progressShows = stderr.isTTY === true;
    stderr.write(stderr.isTTY ? CLEAR_LINE + inert(line) : `${inert(line)}\n`);
  }

  /** Answers with a function to call as each of `total` pieces of work ends. */
  counter(label: string, total: number): () => void {
    let done = 0;
    return () => this.progress(`${label} ${++done} of ${total}`);
  }

  #write(output: Output, lines: readonly string[]): void {
    if (this.#progressShows) this.io.stderr.write(CLEAR_LINE);
    this.#progressShows = false;
    output.write(lines.map((line) => `${inert(line)}\n`).join(''));
  }
}

export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const padded = (cell: string, at: number): string => cell.padEnd(widths[at] ?? 0);
  return rows.map((row) => row.map(padded).join('  ').trimEnd());
}
