import type { Deviations } from './contract.ts';

/** Cases that fail because the backend takes what AWS refuses. */
const unchecked = (...titles: string[]): Deviations =>
  Object.fromEntries(
    titles.map((title) => [title, { because: 'it accepts the call', failure: /^expected 'accepted'/ }]),
  );

const NO_TARGET_DEAD_LETTERS: Deviations = {
  'an event for a missing queue goes to the dead-letter queue': {
    because: "it ignores a target's dead-letter queue",
    failure: /expected \[\] to have a length of 1/,
  },
};

/** The sandbox's DynamoDB. */
export const DYNALITE_DEVIATIONS: Deviations = {
  'a failed condition can return the item': {
    because: 'dynalite ignores ReturnValuesOnConditionCheckFailure',
    failure: /^expected undefined/,
  },
  'an item is measured in UTF-8 bytes': { because: 'dynalite counts characters', failure: /^expected 'accepted'/ },
};

export const MINISTACK_DEVIATIONS: Deviations = {
  ...unchecked(
    'a queue name that is too long is refused',
    'a queue name with a dot is refused',
    'the name of a deleted queue cannot be used at once',
    'a group id outside ASCII is refused',
    'a delay over 900 seconds is refused',
    'visibility beyond 12 hours is refused',
    'events over 1 MiB in all are refused',
    'a rule with targets cannot be deleted',
    'a missing rule has no targets to list',
    'a rule name that is too long is refused',
    'a sixth target is refused',
    'a pattern over 2,048 characters is refused',
    'a phone number that is not E.164 is refused',
    'an empty text is refused',
    'a subject over 100 characters is refused',
    'a second mapping of one queue and function is refused',
    'a batch above ten without a window is refused',
    'a mapping of a missing queue is refused',
    'a visibility below the function timeout is refused',
  ),
  ...NO_TARGET_DEAD_LETTERS,
  'a malformed event fails alone': { because: 'it accepts the event', failure: /^expected \[ undefined, undefined \]/ },
  'a target sets a constant group id': { because: 'it drops the group id', failure: /^expected undefined/ },
  'a target takes the group id from a JSON path': { because: 'it drops the group id', failure: /^expected undefined/ },
  'the account says whether it is in the SMS sandbox': { because: 'it lacks the call', failure: /Unknown action/ },
  'the account gives its SMS attributes': { because: 'it lacks the call', failure: /Unknown action/ },
};

export const LOCALSTACK_DEVIATIONS: Deviations = {
  ...unchecked(
    'retention beyond 14 days is refused',
    'the name of a deleted queue cannot be used at once',
    'a delay over 900 seconds is refused',
    'visibility beyond 12 hours is refused',
    'a dead-letter queue that does not exist is refused',
    'a rule name that is too long is refused',
    'a pattern that is not JSON is refused',
    'a pattern with a bare value is refused',
    'a pattern with an empty array is refused',
    'a pattern with an unknown operator is refused',
    'anything-but with both strings and numbers is refused',
    'a pattern over 2,048 characters is refused',
    'a subject over 100 characters is refused',
  ),
  ...NO_TARGET_DEAD_LETTERS,
  "a bad entry of a batch is the sender's fault": { because: 'it never says so', failure: /^expected false/ },
  'events just under 1 MiB in all are accepted': { because: 'its limit is lower', failure: /over the limit/ },
  'a target takes the group id from a JSON path': {
    because: 'it uses the path itself as the id',
    failure: /^expected '\$\.detail\.merchantId'/,
  },
  'the account says whether it is in the SMS sandbox': {
    because: 'it lacks the call',
    failure: /not yet been emulated/,
  },
};
