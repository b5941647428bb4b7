import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compareNumbers, looselyEqual } from '../../shared/domain/json/compare.ts';
import { depthOf, ExactNumber, parseJson, stringifyJson } from '../../shared/domain/json/exact-json.ts';
import { parsePath, valueAt } from '../../shared/domain/json/path.ts';
import { fromPlain, parsePlain, stringifyPlain } from '../../shared/domain/json/plain.ts';
import { AWKWARD, jsonText, numberText } from './support.ts';

describe('parsing and writing', () => {
  it('keeps key order, number spelling and every character', () => {
    const examples = [[AWKWARD], ['["😀","\uFFFF","\\ud800",-0]']];
    fc.assert(
      fc.property(jsonText, (text) => stringifyJson(parseJson(text)) === text),
      { numRuns: 500, examples },
    );
  });

  it('accepts exactly the texts that JSON.parse accepts, with the same values', () => {
    const piece = fc.constantFrom(...'{}[],:"\\ \t\n\f0-+.eu/\'', '', 'null', '\0');
    const attempt = (read) => {
      try {
        return read();
      } catch {
        return 'refused';
      }
    };
    fc.assert(
      fc.property(jsonText, fc.nat(), fc.nat(1), piece, (valid, at, removed, inserted) => {
        const text = valid.slice(0, at % valid.length) + inserted + valid.slice((at % valid.length) + removed);
        const ours = attempt(() => [stringifyJson(parseJson(text))]);
        expect(ours === 'refused' ? ours : [JSON.parse(ours[0])]).toEqual(attempt(() => [JSON.parse(text)]));
      }),
      { numRuns: 2000 },
    );
  });

  it('escapes a raw lone surrogate and ignores a byte-order mark', () => {
    expect(stringifyJson(parseJson('\uFEFF { "\ud800" : "\udc00" }\r\n'))).toBe('{"\\ud800":"\\udc00"}');
  });

  it.each([
    ['', 'line 1, column 1: expected a value, found the end of the text'],
    ['{\n "a": 1,\n}', 'line 3, column 1: expected a key in double quotes, found "}"'],
    ['"a\nb"', 'line 1, column 3: expected the closing quote of a string, found "\\n"'],
    ['{} {}', 'line 1, column 4: expected the end of the text, found "{"'],
  ])('names the cause and the position for %j', (text, cause) => {
    expect(() => parseJson(text)).toThrow(
      expect.objectContaining({ kind: 'syntax', message: `Invalid JSON at ${cause}` }),
    );
  });

  it('refuses nesting just past the limit, and far past it', () => {
    expect(depthOf(parseJson('[{"a":[]},1]', { maxDepth: 3 }))).toBe(3);
    expect(() => parseJson('[{"a":[]},1]', { maxDepth: 2 })).toThrow('more than 2 levels deep at line 1, column 7');
    expect(() => parseJson('['.repeat(100_000))).toThrow(expect.objectContaining({ kind: 'depth' }));
  });
});

describe('plain values', () => {
  it('holds a JS number only where that keeps the spelling', () => {
    const exact = ['10.50', '9007199254740993', '-0', '1e999'];
    expect(parsePlain(`[3000,0.25,${exact}]`)).toStrictEqual([
      3000,
      0.25,
      ...exact.map((text) => new ExactNumber(text)),
    ]);
  });

  it('comes back as it was written', () => {
    fc.assert(
      fc.property(jsonText, (text) => stringifyPlain(parsePlain(text)) === text),
      { numRuns: 300, examples: [[AWKWARD]] },
    );
  });

  it('writes what was changed after parsing', () => {
    const plain = Object.assign(parsePlain('{"a":1,"2":2,"b":3}'), { c: 4, a: 5 });
    delete plain.b;
    expect(stringifyPlain(plain)).toBe('{"a":5,"2":2,"c":4}');
  });

  it('writes ordinary values as JSON.stringify does', () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.nat(4), (value, indent) => {
        expect(stringifyPlain(value, indent)).toBe(JSON.stringify(value, null, indent));
      }),
      { examples: [[{ at: new Date(0), gone: undefined, list: [undefined, Number.NaN] }, 2]] },
    );
  });
});

describe('paths', () => {
  it.each([
    ['order.items[0].sku', ['order', 'items', 0, 'sku']],
    ['[1][2]', [1, 2]],
    ['$.a["b.c"]["[d]"]', ['a', 'b.c', '[d]']],
    ['$ref.@type.订单 号', ['$ref', '@type', '订单 号']],
  ])('reads %s', (path, steps) => expect(parsePath(path)).toEqual(steps));

  it.each(['', 'a..b', 'a.', '.a', 'a[', 'a[-1]', 'a[*]', 'a.*', 'a[0]b', 'a]', 'a. b', 'a["\\q"]'])(
    'refuses %j',
    (path) => expect(() => parsePath(path)).toThrow('is not a path: '),
  );

  it('reaches any key when it is quoted', () => {
    fc.assert(fc.property(fc.string(), (key) => valueAt(new Map([[key, true]]), `[${JSON.stringify(key)}]`) === true));
  });

  it.each(['constructor', '__proto__', 'list.length', 'list[1]', 'text[0]', 'list[0].text'])(
    'finds nothing at %s',
    (path) => expect(valueAt(fromPlain({ list: [1], text: 'abc' }), path)).toBeUndefined(),
  );
});

describe('comparing', () => {
  it.each([
    ['32000', '"32000"', true],
    ['10.50', '1.05e1', true],
    ['-0', '0e5', true],
    ['7', '"007"', true],
    ['"7"', '"007"', false],
    ['9007199254740993', '9007199254740992', false],
    ['1e999999999', '10e999999998', true],
    ['1e999999999', '2e999999999', false],
    ['1e-999999999', '0', false],
    ['0', '""', false],
    ['16', '"0x10"', false],
    ['1', 'true', false],
    ['{"a":[1],"b":null}', '{"b":null,"a":["1"]}', true],
    ['{"a":null}', '{"b":null}', false],
  ])('%s equals %s: %s', (a, b, equal) => {
    expect([looselyEqual(parseJson(a), parseJson(b)), looselyEqual(parseJson(b), parseJson(a))]).toEqual([
      equal,
      equal,
    ]);
  });

  it('orders numbers as integer arithmetic does, even where doubles tie', () => {
    const scaled = (text) => {
      const [, whole, fraction = '', exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text);
      return BigInt(whole + fraction) * 10n ** BigInt(200 + Number(exponent) - fraction.length);
    };
    const nearby = fc.tuple(numberText, fc.bigInt(-1n, 1n)).map(([a, step]) => [a, `${scaled(a) + step}e-200`]);
    fc.assert(
      fc.property(fc.oneof(fc.tuple(numberText, numberText), nearby), ([a, b]) => {
        const expected = Math.sign(Number(scaled(a) - scaled(b)));
        return compareNumbers(new ExactNumber(a), new ExactNumber(b)) === expected;
      }),
      { numRuns: 1000 },
    );
  });
});
