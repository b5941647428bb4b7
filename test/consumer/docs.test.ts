import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

it('Every TypeScript block of the manual is a file in examples/consumer, which the type check compiles', () => {
  const examples = readdirSync('examples/consumer').map((name) => readFileSync(`examples/consumer/${name}`, 'utf8'));
  const blocks = [...readFileSync('docs/consumer.md', 'utf8').matchAll(/^```ts\n(.*?)^```/gms)];
  expect(blocks.length).toBeGreaterThan(0);
  expect(blocks.map(([, code]) => code).filter((code) => !examples.includes(code))).toEqual([]);
});
