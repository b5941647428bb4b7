import { expect, it } from 'vitest';
import { parsePlain, stringifyPlain } from '../../shared/domain/json/plain.ts';
import { exactScalarSchema } from '../../shared/domain/rules/schema.ts';
import { errorsOf } from './support.ts';

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const named = (...names) => names.map((name) => ({ name, value: 1 }));
const nestedEach = (depth) => (depth === 0 ? named('x') : [{ name: 'x', from: 'v', each: nestedEach(depth - 1) }]);

it.each([
  [{ path: 'a..b' }, 'path: "a..b" is not a path: a key is missing next to a dot'],
  [{ path: 'a'.repeat(257) }, 'has 257 characters; it must have 1 to 256'],
  [{ op: 'like' }, 'op: expected one of eq, ne, gt, gte, lt, lte, in, exists, but got "like"'],
  [{ value: undefined }, 'value: eq needs a value, but has none'],
  [{ op: 'in' }, 'value: in needs a list of values, but got 1'],
  [{ op: 'in', value: many(1001, Number) }, 'value: in takes 1 to 1000 values, but got 1001'],
  [{ op: 'in', value: [1, [2]] }, 'value.1: in takes single values'],
  [{ op: 'exists' }, 'value: exists needs true or false, but got 1'],
  [{ op: 'gt', value: null }, 'value: gt needs a number, a time or a string, but got null'],
  [{ op: 'gt', value: '1,000' }, 'value: gt needs a clear number or time'],
  [{ op: 'gt', value: '01/02/2026' }, 'value: gt needs a clear number or time'],
])('refuses a bad condition (%#)', (change, error) => {
  const errors = errorsOf({ when: [{ path: 'a', op: 'eq', value: 1, ...change }] });
  expect(errors).toEqual([expect.stringContaining(error)]);
  expect(errors[0]).toMatch(/^when\.0\./);
});

it.each([
  [{ from: undefined }, '.from: field "x" needs one of from, value and cases'],
  [{ value: null }, '.value: value cannot be used with from'],
  [{ from: undefined, value: 1, map: {} }, '.map: map needs from'],
  [{ map: [] }, '.map: expected an object such as {"1": "cash"}, but got a list'],
  [{ map: { ...many(1001, Number) } }, '.map: there are 1001 entries; the limit is 1000'],
  [{ map: { a: 'b' }, type: 'number' }, '.map.a: "b" is not a number'],
  [{ from: undefined, cases: [{ when: [] }] }, '.cases.0.value: a case needs either value or from'],
  [{ format: 'yyyy' }, '.format: format needs "type": "datetime"'],
  [{ type: 'datetime', format: 'YYYY-MM' }, '.format: "YYYY" is not a format letter; use yyyy'],
  [{ type: 'datetime', format: "HH 'h" }, '.format: a quote in the format is not closed'],
  [{ type: 'datetime', timeZone: 'Asia/Beijing' }, '.timeZone: "Asia/Beijing" is not a time zone'],
  [{ type: 'datetime', timeZone: 'CST' }, '.timeZone: "CST" is an abbreviation'],
  [{ name: 'x[0]' }, '.name: "x[0]" is not a name'],
  [{ name: 'x.' }, '.name: "x." is not a path'],
  [{ name: 'a.b.c.d.e.f.g.h.i' }, '.name: "a.b.c.d.e.f.g.h.i" has 9 levels; the limit is 8'],
  [{ default: JSON.parse('['.repeat(33) + ']'.repeat(33)) }, '.default: this is nested 33 deep; the limit is 32'],
  [{ each: named('a', 'a') }, '.each.1.name: "a" is the name of an earlier field too'],
  [{ form: 'v' }, ': Unrecognized key: "form"'],
])('refuses a bad field (%#)', (change, error) => {
  expect(errorsOf({ fields: [{ name: 'x', from: 'v', ...change }] })).toEqual([
    expect.stringContaining(`fields.0${error}`),
  ]);
});

it.each([
  [[], 'fields: there are no fields'],
  ['x'.repeat(600), 'expected array, received string'],
  [named('a', 'a.b'), 'fields.1.name: "a.b" collides with "a"'],
  [named('a.b.c', '["a"].b'), 'collides with "a.b.c"'],
  [named(...many(501, String)), 'fields: there are 501 fields; the limit is 500'],
  [[{ name: 'x', from: 'v', each: named(...many(500, String)) }], 'fields: there are 501 fields, with those inside'],
  [nestedEach(6), '.0.each: each is nested 6 deep; the limit is 5'],
  [[{ name: 'x', value: 'x'.repeat(131_072) }], 'fields: this is larger than the limit of 128 KiB'],
])('refuses a bad list of fields (%#)', (fields, error) => {
  expect(errorsOf({ fields })).toEqual([expect.stringContaining(error)]);
});

it('accepts a rule at the limits', () => {
  expect(errorsOf({ fields: nestedEach(5) })).toEqual([]);
  expect(errorsOf({ fields: named(...many(500, (index) => `a.${index}`)) })).toEqual([]);
});

it('keeps scalars exact and refuses anything else', () => {
  expect(stringifyPlain(exactScalarSchema.parse(parsePlain('10.50')))).toBe('10.50');
  expect(exactScalarSchema.safeParse({ text: '1' }).error.issues[0].message).toMatch('but got an object');
});
