import { Scalar, type ScalarTag, stringify } from 'yaml';
import { ExactNumber, type Json } from '../../shared/domain/json/exact-json.ts';

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => new ExactNumber(text),
  stringify: ({ value }) => String(value),
};

/** All other text goes in double quotes, where any character can be escaped. */
const SAFE_UNQUOTED = /^\p{L}[\p{L}\d ./:_-]*$/u;

export function writeYaml(content: Json): string {
  const options = { customTags: [EXACT_NUMBER], compat: 'yaml-1.1', doubleQuotedAsJSON: true, lineWidth: 0 };
  return stringify(quoted(content), options);
}

function quoted(value: Json): unknown {
  if (Array.isArray(value)) return value.map(quoted);
  if (value instanceof Map) return new Map(Array.from(value, ([key, member]) => [quoted(key), quoted(member)]));
  if (typeof value !== 'string' || SAFE_UNQUOTED.test(value)) return value;
  return Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE });
}
