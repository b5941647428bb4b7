import { afterAll, beforeAll, expect } from 'vitest';
import { startHarness } from '../support/harness.ts';

/** One sandbox for the whole file. The object is filled in before the first test. */
export function useHarness(options = {}) {
  const harness = {};
  beforeAll(async () => {
    Object.assign(harness, await startHarness(options));
  });
  afterAll(() => harness.close());
  return harness;
}

export function expectProblem(response, status, field?, message = /./) {
  expect({ status: response.status, body: response.body }).toMatchObject({ status, body: { status } });
  expect(response.headers.get('content-type')).toBe('application/problem+json');
  expect(response.body.detail).toMatch(message);
  if (field !== undefined) expect(response.body.errors.map((error) => error.field)).toEqual([field].flat());
}

export const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
