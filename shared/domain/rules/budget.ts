import { type Json, stringifyJson } from '../json/exact-json.ts';
import { MAX_DATA_BYTES } from '../json/limits.ts';
import { MAX_RULE_STEPS } from './limits.ts';
import { RuleError } from './rule-error.ts';

export const TOO_LARGE = `the result is larger than the limit of ${MAX_DATA_BYTES / 1024} KiB`;

const CHARACTERS_PER_STEP = 16;

/** What it costs to look at the whole of a value. */
export function stepsToRead(value: Json): number {
  return Math.floor((typeof value === 'string' ? value : stringifyJson(value)).length / CHARACTERS_PER_STEP);
}

/** Stops a rule that multiplies its input as soon as it passes a limit, so that one event cannot stall a batch. */
export class Budget {
  private steps = 0;
  private characters = 0;

  work(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_RULE_STEPS) {
      throw new RuleError(`the rule needs more than the limit of ${MAX_RULE_STEPS} steps for this event`);
    }
  }

  /** Pays for output. A character is at least one byte, so this never refuses a result that would fit. */
  write(characters: number): void {
    this.characters += characters;
    if (this.characters > MAX_DATA_BYTES) throw new RuleError(TOO_LARGE);
  }
}
