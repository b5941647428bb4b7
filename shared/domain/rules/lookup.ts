import { asNumber, toDecimal } from '../json/decimal.ts';
import { ExactNumber, type Json } from '../json/exact-json.ts';

/** Finds the entry whose scalar key is `looselyEqual` to a value, in a time that does not grow with the table. */
export function compileLookup<Entry>(entries: Iterable<readonly [Json, Entry]>): (value: Json) => Entry | undefined {
  const literal = new Map<Json, Entry>();
  const numbers = new Map<string, Entry>();
  const numericStrings = new Map<string, Entry>();
  for (const [key, entry] of entries) {
    const number = asNumber(key);
    if (number) (key instanceof ExactNumber ? numbers : numericStrings).set(canonical(number), entry);
    literal.set(key, entry);
  }
  return (value) => {
    const isNumber = value instanceof ExactNumber;
    const spelling = isNumber ? value.text : value;
    if (literal.has(spelling)) return literal.get(spelling);
    const number = asNumber(value);
    if (!number) return undefined;
    const key = canonical(number);
    return isNumber && !numbers.has(key) ? numericStrings.get(key) : numbers.get(key);
  };
}

function canonical(number: ExactNumber): string {
  const { sign, digits, point } = toDecimal(number);
  return `${sign} ${digits} ${point.toString(16)}`;
}
