export interface Line {
  readonly number: number;
  /** Undefined if it is over the limit. */
  readonly bytes: Buffer | undefined;
}

/** Room for data at its own limit with every character escaped. */
export const MAX_LINE_BYTES = 2 * 1024 * 1024;

const NEWLINE = 0x0a;

/** The lines that each chunk completes, so that a slow pipe's are not kept waiting. `readline` has no size limit. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncIterable<Line[]> {
  let number = 0;
  let parts: Buffer[] = [];
  let size = 0;

  function add(part: Buffer): void {
    size += part.length;
    if (size <= MAX_LINE_BYTES) parts.push(part);
  }

  function finish(): Line {
    const bytes = size <= MAX_LINE_BYTES ? Buffer.concat(parts) : undefined;
    [parts, size] = [[], 0];
    return { number: ++number, bytes };
  }

  for await (const chunk of chunks) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      lines.push(finish());
      start = end + 1;
    }
    add(chunk.subarray(start));
    yield lines;
  }
  yield [finish()];
}
