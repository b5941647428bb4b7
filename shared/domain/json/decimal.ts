import { ExactNumber, type Json } from './exact-json.ts';

const NUMERAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d+))?([eE][+-]?\d+)?$/;

/** The number that a value is or spells. `" +007.50"` gives `7.50`; `"1,000"` and `""` give nothing. */
export function asNumber(value: Json): ExactNumber | undefined {
  if (value instanceof ExactNumber) return value;
  const match = typeof value === 'string' && NUMERAL.exec(value.trim());
  if (!match) return undefined;
  const [, sign, whole = '', fraction, exponent = ''] = match;
  const unsigned = `${whole.replace(/^0+/, '') || '0'}${fraction ? `.${fraction}` : ''}${exponent}`;
  return new ExactNumber(sign === '-' ? `-${unsigned}` : unsigned);
}

/** The value `sign × 0.digits × 10^point`. Equal numbers have equal parts, and `1e999999999` is never written out. */
export interface Decimal {
  readonly sign: -1 | 0 | 1;
  readonly digits: string;
  readonly point: bigint;
}

export function toDecimal(number: ExactNumber): Decimal {
  const [, sign, whole = '', fraction = '', exponent = 'e0'] = NUMERAL.exec(number.text) ?? [];
  const all = whole + fraction;
  const start = all.search(/[1-9]/);
  if (start < 0) return { sign: 0, digits: '', point: 0n };
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const point = BigInt(exponent.slice(1)) + BigInt(whole.length - start);
  return { sign: sign === '-' ? -1 : 1, digits: all.slice(start, end), point };
}

/** The digits before the point, or undefined when there would be more than `maxDigits`. */
export function wholeDigits({ digits, point }: Decimal, maxDigits: number): string | undefined {
  if (point > maxDigits) return undefined;
  return point > 0 && digits ? digits.slice(0, Number(point)).padEnd(Number(point), '0') : '0';
}

export function hasFraction({ digits, point }: Decimal): boolean {
  return digits !== '' && digits.length > point;
}
