import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { badInput, EXIT, Failure } from './failure.ts';
import type { Io } from './terminal.ts';

export const STDIN = '-';
export const NOT_UTF8 = 'this is not UTF-8 text. Save the file again as UTF-8 (in Excel, as "CSV UTF-8")';

const MIB = 1024 * 1024;
/** Of a file that is read whole. */
const MAX_FILE_BYTES = 32 * MIB;

export async function* bytesOf(file: string, io: Io): AsyncIterable<Buffer> {
  try {
    yield* file === STDIN ? io.stdin() : createReadStream(file, { highWaterMark: MIB });
  } catch (error) {
    throw new Failure(EXIT.badInput, `Cannot read ${file}: ${(error as Error).message}`);
  }
}

/** No text holds a NUL. */
export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** Without a byte-order mark, and with every line ending in `\n`. */
export async function readText(file: string, io: Io): Promise<string> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of bytesOf(file, io)) {
    size += part.length;
    if (size > MAX_FILE_BYTES)
      throw badInput([{ message: `${file} is over the limit of ${MAX_FILE_BYTES / MIB} MiB` }]);
    parts.push(part);
  }
  const bytes = Buffer.concat(parts);
  const text = new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, '\n');
  if (isText(bytes)) return text;
  const line = text.split('\n').findIndex((each) => each.includes('\uFFFD') || each.includes('\0')) + 1;
  throw badInput([{ line, message: NOT_UTF8 }]);
}
