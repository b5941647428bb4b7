import { digest } from '../../shared/domain/digest.ts';
import { EXIT, Failure } from '../failure.ts';

const MAX_DISTINCT_LINES = 5_000_000;
const SLOTS = 2 ** 23;

/**
 * Ids for lines without one: a hash of the source and the event, and how often that event has come before. Line numbers
 * play no part, so a file that was mended, sorted or added to keeps the ids of its other lines.
 */
export class LineIds {
  // An open-addressed table of 96 MiB, which the system hands over only as it fills. A Map would take several times that.
  readonly #keys = new Float64Array(SLOTS);
  readonly #counts = new Uint32Array(SLOTS);
  #distinct = 0;

  constructor(private readonly source: string) {}

  next(topic: string, merchantId: string, data: string): string {
    const hash = digest([this.source, topic, merchantId, data], 32);
    const key = Number.parseInt(hash.slice(0, 13), 16);
    let slot = Number.parseInt(hash.slice(-8), 16) % SLOTS;
    while (this.#counts[slot] && this.#keys[slot] !== key) slot = (slot + 1) % SLOTS;
    const count = (this.#counts[slot] ?? 0) + 1;
    if (count === 1 && ++this.#distinct > MAX_DISTINCT_LINES) {
      const message = `Stopped at the limit of ${MAX_DISTINCT_LINES} different lines without an id.`;
      throw new Failure(EXIT.failed, `${message} Split the file, and give every part this --source: ${this.source}`);
    }
    this.#keys[slot] = key;
    this.#counts[slot] = count;
    return `line_${hash}_${count}`;
  }
}
