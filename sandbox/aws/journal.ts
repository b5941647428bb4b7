import {
  appendFileSync,
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
} from 'node:fs';
import { join } from 'node:path';

const FORMAT_VERSION = 1;
const SEGMENT_BYTES = 4 * 1024 * 1024;

/** A change to one key. Without a value it is a deletion. */
export type Change = [table: string, key: string, value?: unknown];

interface Segment {
  number: number;
  bytes: number;
  /** The changes in this file that no later one has replaced. */
  live: Set<Entry>;
}

interface Entry {
  change: Change;
  bytes: number;
  segment: Segment;
}

/**
 * Numbered files of JSON lines. Written without fsync: they outlive the process, though not a power cut.
 * Compaction copies what is live in the oldest file to the newest and removes it, so no pause grows with the backlog.
 */
export class Journal {
  readonly #dir: string;
  readonly #segments: Segment[] = [];
  readonly #entries = new Map<string, Entry>();
  #pending: Change[] = [];
  #totalBytes = 0;
  #liveBytes = 0;
  #fd: number | undefined;

  constructor(dir: string) {
    this.#dir = dir;
    mkdirSync(dir, { recursive: true });
    const numbers = readdirSync(dir).flatMap((name) => /^(\d+)\.jsonl$/.exec(name)?.[1] ?? []);
    for (const number of numbers.map(Number).sort((a, b) => a - b)) this.#load(number);
    const last = this.#segments.at(-1);
    if (last?.bytes) this.#fd = openSync(this.#path(last.number), 'a');
    else this.#startSegment(this.#segments.pop()?.number ?? 1);
  }

  /** The latest change of every key that has a value. */
  contents(): Change[] {
    return Array.from(this.#entries.values(), (entry) => entry.change);
  }

  /** Changes made in one turn of the event loop are written together. The value must not be changed afterwards. */
  append(change: Change): void {
    if (this.#pending.push(change) === 1) queueMicrotask(() => this.flush());
  }

  flush(): void {
    if (this.#fd === undefined || this.#pending.length === 0) return;
    this.#write(this.#pending);
    this.#pending = [];
    if (this.#totalBytes > 2 * (this.#liveBytes + SEGMENT_BYTES)) this.#retireOldest();
  }

  close(): void {
    this.flush();
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #write(changes: Change[]): void {
    const segment = this.#segments.at(-1) as Segment;
    const lines = changes.map((change) => {
      const line = JSON.stringify(change);
      this.#index(change, line, segment);
      return `${line}\n`;
    });
    appendFileSync(this.#fd as number, lines.join(''));
    if (segment.bytes >= SEGMENT_BYTES) this.#startSegment(segment.number + 1);
  }

  #index(change: Change, line: string, segment: Segment): void {
    const id = `${change[0]}/${change[1]}`;
    const bytes = Buffer.byteLength(line) + 1;
    segment.bytes += bytes;
    this.#totalBytes += bytes;
    const replaced = this.#entries.get(id);
    if (replaced) {
      replaced.segment.live.delete(replaced);
      this.#liveBytes -= replaced.bytes;
      this.#entries.delete(id);
    }
    if (change.length < 3) return;
    const entry = { change, bytes, segment };
    this.#entries.set(id, entry);
    segment.live.add(entry);
    this.#liveBytes += bytes;
  }

  // Only ever the oldest: a deletion must stay on disk for as long as the value that it deletes.
  #retireOldest(): void {
    const oldest = this.#segments.shift() as Segment;
    this.#write(Array.from(oldest.live, (entry) => entry.change));
    this.#totalBytes -= oldest.bytes;
    rmSync(this.#path(oldest.number));
  }

  #startSegment(number: number): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = openSync(this.#path(number), 'w', 0o600);
    appendFileSync(this.#fd, `${JSON.stringify({ version: FORMAT_VERSION })}\n`);
    this.#segments.push({ number, bytes: 0, live: new Set() });
  }

  #load(number: number): void {
    const path = this.#path(number);
    const file = readFileSync(path);
    const wholeBytes = file.lastIndexOf('\n') + 1;
    const segment: Segment = { number, bytes: 0, live: new Set() };
    this.#segments.push(segment);
    for (const [index, line] of file.toString('utf8', 0, wholeBytes).split('\n').slice(0, -1).entries()) {
      const record = parseLine(line, `${path}, line ${index + 1}`);
      if (index > 0) this.#index(record, line, segment);
      else if (record.version !== FORMAT_VERSION) {
        throw new Error(
          `${path} has format version ${record.version}, and this bmq reads version ${FORMAT_VERSION}. ` +
            'Upgrade bmq or use another data folder.',
        );
      }
    }
    // A write that was cut short was never answered, so dropping it loses nothing.
    if (wholeBytes < file.length) truncateSync(path, wholeBytes);
  }

  #path(number: number): string {
    return join(this.#dir, `${String(number).padStart(6, '0')}.jsonl`);
  }
}

function parseLine(line: string, place: string) {
  try {
    return JSON.parse(line);
  } catch (cause) {
    throw new Error(`The sandbox's data is damaged at ${place}. Remove that line or use another data folder.`, {
      cause,
    });
  }
}
