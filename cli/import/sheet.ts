import { CsvError, parse } from 'csv-parse/sync';
import { excerpt } from '../../shared/domain/json/excerpt.ts';
import { badInput, type Fault } from '../failure.ts';

const COLUMNS = ['merchantId', 'name', 'tier', 'phones', 'url', 'messageTypes', 'endpointId'] as const;
export type Column = (typeof COLUMNS)[number];

export interface SheetRow {
  readonly line: number;
  /** Those that are not empty. */
  readonly cells: Partial<Record<Column, string>>;
}

export interface Sheet {
  readonly rows: SheetRow[];
  readonly faults: Fault[];
  readonly warnings: Fault[];
}

const DELIMITERS = [',', ';', '\t'];
const HEADER_WITHIN_LINES = 50;
const MAX_ROWS = 100_000;
const BAD_QUOTE = 'a quote in this row is never closed, or is out of place';
const LENIENT = { relax_column_count: true, relax_quotes: true, trim: true, record_delimiter: '\n' } as const;

const simplified = (heading: string): string =>
  heading
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[^\p{L}\d]/gu, '')
    .replace(/s$/, '');
const COLUMN_NAMED = new Map(COLUMNS.map((column) => [simplified(column), column]));
const columnOf = (heading: string): Column | undefined => COLUMN_NAMED.get(simplified(heading));

export function readSheet(text: string): Sheet {
  const lines = text.split('\n');
  const header = findHeader(lines);
  const columns = header.headings.map(columnOf);
  const twice = columns.find((column, at) => column && columns.indexOf(column) < at);
  if (twice) throw badInput([{ line: header.line, message: `the column ${twice} is there twice` }]);

  const warnings = header.headings
    .filter((heading, at) => heading.trim() && !columns[at])
    .map((heading) => ({ line: header.line, message: `the column ${excerpt(heading)} is not one of bmq's; ignored` }));
  const width = header.headings.findLastIndex((heading) => heading.trim()) + 1;
  const sheet: Sheet = { rows: [], faults: [], warnings };
  let nextLine = header.line + 1;

  function refuse(line: number, message: string): undefined {
    sheet.faults.push({ line, message });
  }

  function take(record: string[]): undefined {
    const line = nextLine;
    nextLine += record.join('').split('\n').length;
    const values = record.map(unwrapped);
    const isHeaderAgain = values.every((value, at) => value === unwrapped(header.headings[at] ?? ''));
    if (isHeaderAgain || !values.some(Boolean)) return;
    if (sheet.rows.length >= MAX_ROWS) throw badInput([{ line, message: `the limit is ${MAX_ROWS} rows a file` }]);
    // The lenient parser keeps an opening quote that finds no proper end, and with it the rows that it swallowed.
    if (record.some((cell) => /^"[^"]*\n/.test(cell))) return refuse(line, BAD_QUOTE);
    if (values.slice(width).some(Boolean)) {
      return refuse(
        line,
        `this row has more cells than the header. Quote a cell that holds ${excerpt(header.delimiter)}`,
      );
    }
    const cells = columns.flatMap((column, at) => (column && values[at] ? [[column, values[at]]] : []));
    sheet.rows.push({ line, cells: Object.fromEntries(cells) });
  }

  try {
    parse(lines.slice(header.line).join('\n'), { ...LENIENT, delimiter: header.delimiter, on_record: take });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    refuse(nextLine, BAD_QUOTE);
  }
  return sheet;
}

/** The line and the delimiter that give the most known columns. A title may stand above it. */
function findHeader(lines: readonly string[]): { line: number; delimiter: string; headings: string[] } {
  const candidates = lines.slice(0, HEADER_WITHIN_LINES).flatMap((text, at) =>
    DELIMITERS.map((delimiter) => {
      const [headings = []] = parse(text, { ...LENIENT, delimiter, skip_records_with_error: true });
      return { line: at + 1, delimiter, headings, known: headings.flatMap((heading) => columnOf(heading) ?? []) };
    }),
  );
  const [best] = candidates
    .filter(({ known }) => known.includes('merchantId'))
    .sort((a, b) => b.known.length - a.known.length);
  if (best) return best;
  throw badInput([{ line: 1, message: `there is no header with merchantId. The columns are ${COLUMNS.join(', ')}` }]);
}

/** `="007"` and `'007` are how people keep a spreadsheet from making a number of text. */
function unwrapped(cell: string): string {
  return cell
    .replaceAll(/[\u200B\uFEFF]/g, '')
    .trim()
    .replace(/^="(.*)"$/s, '$1')
    .replace(/^'(?=[\d=+\-@])/, '');
}
