import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Journal } from '../../sandbox/aws/journal.ts';
import { scratchDir } from './harness.ts';

const FIRST_FILE = '000001.jsonl';

/** Opens the journal, applies changes one write at a time, and returns what it held on opening. */
function reopen(dir, changes = []) {
  const journal = new Journal(dir);
  const contents = Object.fromEntries(journal.contents().map(([, key, value]) => [key, value]));
  for (const change of changes) {
    journal.append(['table', ...change]);
    journal.flush();
  }
  journal.close();
  return contents;
}

test('a write torn at any byte costs only that write, and the file takes more', () => {
  const dir = scratchDir();
  reopen(dir, [['a', '京东']]);
  const whole = readFileSync(join(dir, FIRST_FILE));
  for (let length = 0; length <= whole.length; length++) {
    writeFileSync(join(dir, FIRST_FILE), whole.subarray(0, length));
    reopen(dir, [['b', 2]]);
    expect(reopen(dir)).toEqual(length === whole.length ? { a: '京东', b: 2 } : { b: 2 });
  }
});

test('compaction bounds the files, keeps what is live and revives nothing', () => {
  const dir = scratchDir();
  const padding = 'x'.repeat(200_000);
  const expected = { old: 'kept' };
  reopen(dir, [['old', 'kept']]);
  const step = fc.tuple(fc.constantFrom(...'abcdefghij'), fc.option(fc.nat(), { freq: 3 }));
  for (const steps of fc.sample(fc.array(step, { minLength: 100, maxLength: 100 }), 4)) {
    const changes = steps.map(([key, n]) => (n === null ? [key] : [key, `${n}${padding}`]));
    reopen(dir, changes);
    for (const [key, value] of changes) expected[key] = value;
    expect(reopen(dir)).toEqual(expected);
  }
  const bytes = readdirSync(dir).reduce((sum, name) => sum + statSync(join(dir, name)).size, 0);
  expect(bytes).toBeLessThan(20_000_000);
  expect(readdirSync(dir)).not.toContain(FIRST_FILE);
});

test.each([
  ['a newer format', '{"version":2}\nunfinished', /format version 2, and this bmq reads version 1/],
  ['a damaged line', '{"version":1}\n["table",\n["table","a",1]\n', /damaged at .*000001\.jsonl, line 2/],
])('a file with %s is refused and left as it is', (_, text, message) => {
  const file = join(scratchDir(), FIRST_FILE);
  writeFileSync(file, text);
  expect(() => new Journal(join(file, '..'))).toThrow(message);
  expect(readFileSync(file, 'utf8')).toBe(text);
});
