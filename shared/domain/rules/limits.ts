/** What one rule may hold. The byte limits keep a message type well inside one DynamoDB item. */
export const RULE_LIMITS = {
  fields: 500,
  eachDepth: 5,
  nameDepth: 8,
  conditions: 50,
  cases: 100,
  listValues: 1000,
  lookupEntries: 1000,
  constantDepth: 32,
  pathLength: 256,
  formatLength: 100,
  whenBytes: 64 * 1024,
  fieldsBytes: 128 * 1024,
} as const;

/** The work that one rule may do on one event. */
export const MAX_RULE_STEPS = 1_000_000;
