import { expect } from 'vitest';
import { outcomeOf } from './clients.ts';

/** A case in which the call is refused under this error name, or under one of several where AWS documents none. */
export const refused = (errorNames, call) => async (aws) =>
  expect(await outcomeOf(call(aws))).toMatch(new RegExp(`^(${[errorNames].flat().join('|')})$`));
