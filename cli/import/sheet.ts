import { excerpt } from '../../shared/domain/json/excerpt.ts';
import { badInput, type Fault } from '../failure.ts';

/** The columns that fill a part of an endpoint's `signature` or `auth`, each with the name of that part. */
export const SIGNATURE_COLUMNS = {
  signatureHeader: 'header',
  signatureAlgorithm: 'algorithm',
  signatureEncoding: 'encoding',
  signatureSigns: 'signs',
  signatureValue: 'value',
} as const;
export const BASIC_COLUMNS = { basicUsername: 'username', basicPassword: 'password' } as const;
export const OAUTH_COLUMNS = {
  oauthTokenUrl: 'tokenUrl',
  oauthClientId: 'clientId',
  oauthClientSecret: 'clientSecret',
  oauthScope: 'scope',
} as const;
const PART_COLUMNS = { ...SIGNATURE_COLUMNS, ...BASIC_COLUMNS, ...OAUTH_COLUMNS };

export const MERCHANT_COLUMNS = ['merchantId', 'name', 'tier', 'phones', 'partners'] as const;
export const ENDPOINT_COLUMNS = [
  ...(['url', 'messageTypes', 'endpointId', 'secret', 'profile'] as const),
  ...(Object.keys(PART_COLUMNS) as (keyof typeof PART_COLUMNS)[]),
];
export const COLUMNS = [...MERCHANT_COLUMNS, ...ENDPOINT_COLUMNS];
export type Column = (typeof COLUMNS)[number];

export const HEADER_WITHIN_LINES = 50;
const MAX_ROWS = 100_000;

export interface Cell {
  readonly text: string;
  /** The file says that it is text, so no spreadsheet has taken it for a number or a date. */
  readonly isText: boolean;
}

export interface SheetRow {
  readonly line: number;
  /** Those that are not empty. */
  readonly cells: Partial<Record<Column, string>>;
  readonly textColumns: readonly Column[];
}

const simplified = (heading: string): string =>
  heading
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[^\p{L}\d]/gu, '')
    .replace(/s$/, '');
const COLUMN_NAMED = new Map(COLUMNS.map((column) => [simplified(column), column]));
const columnOf = (heading: string): Column | undefined => COLUMN_NAMED.get(simplified(heading));

/** The candidate with the most known columns, if any has `merchantId`. A title may stand above it. */
export function bestHeader<Header extends { readonly headings: readonly string[] }>(
  candidates: readonly Header[],
): Header | undefined {
  const known = ({ headings }: Header): Column[] => headings.flatMap((heading) => columnOf(heading) ?? []);
  return candidates
    .filter((each) => known(each).includes('merchantId'))
    .sort((a, b) => known(b).length - known(a).length)[0];
}

export function noHeader(): Error {
  return badInput([{ line: 1, message: `there is no header with merchantId. The columns are ${COLUMNS.join(', ')}` }]);
}

/** `="007"` and `'007` are how people keep a spreadsheet from making a number of text. */
export function cellOf(written: string, isText = false): Cell {
  const trimmed = written.replaceAll(/[\u200B\uFEFF]/g, '').trim();
  const text = trimmed.replace(/^="(.*)"$/s, '$1').replace(/^'(?=[\d=+\-@])/, '');
  return { text, isText: isText || text !== trimmed };
}

/** The rows below a header, whatever kind of file they come from. */
export class Sheet {
  readonly rows: SheetRow[] = [];
  readonly faults: Fault[] = [];
  readonly warnings: Fault[];
  /** As `--secrets-out` writes one. */
  readonly isSecretsFile: boolean;
  readonly #columns: (Column | undefined)[];

  constructor(
    line: number,
    private readonly headings: readonly string[],
  ) {
    const columns = headings.map(columnOf);
    const twice = columns.find((column, at) => column && columns.indexOf(column) < at);
    if (twice) throw badInput([{ line, message: `the column ${twice} is there twice` }]);
    this.#columns = columns;
    this.isSecretsFile = columns.includes('secret') && columns.includes('endpointId') && headings.includes('format');
    this.warnings = headings
      .filter((heading, at) => heading.trim() && !columns[at] && !(this.isSecretsFile && heading === 'format'))
      .map((heading) => ({ line, message: `the column ${excerpt(heading)} is not one of bmq's; ignored` }));
  }

  /** Skips an empty row, and one that repeats the header. */
  add(line: number, cells: readonly Cell[]): void {
    const isHeaderAgain = cells.every(({ text }, at) => text === cellOf(this.headings[at] ?? '').text);
    if (isHeaderAgain || !cells.some(({ text }) => text)) return;
    if (this.rows.length >= MAX_ROWS) throw badInput([{ line, message: `the limit is ${MAX_ROWS} rows a file` }]);
    const filled = this.#columns.flatMap((column, at) => (column && cells[at]?.text ? { column, ...cells[at] } : []));
    this.rows.push({
      line,
      cells: Object.fromEntries(filled.map(({ column, text }) => [column, text])),
      textColumns: filled.filter(({ isText }) => isText).map(({ column }) => column),
    });
  }
}
