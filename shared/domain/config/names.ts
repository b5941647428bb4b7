export const MAX_NAME_LENGTH = 128;
export const MAX_EVENT_ID_LENGTH = 256;

/** Stands for every message type, in an endpoint's subscriptions and in a pause. */
export const ALL_TYPES = '*';

/** A subscription to every type whose name starts alike, such as `order.*`. */
export const PREFIX_PATTERN = new RegExp(`^[A-Za-z0-9._-]{1,${MAX_NAME_LENGTH - 2}}[._-]\\*$`);

/** Whether a name, a prefix or `*` stands for this message type. */
export function coversType(pattern: string, messageType: string): boolean {
  return pattern.endsWith(ALL_TYPES) ? messageType.startsWith(pattern.slice(0, -1)) : pattern === messageType;
}

/** The names and prefixes that stand for none of these types. */
export function unmatchedPatterns(patterns: readonly string[], messageTypes: readonly string[]): string[] {
  return patterns.filter((pattern) => pattern !== ALL_TYPES && !messageTypes.some((name) => coversType(pattern, name)));
}

/** Type names, topics, and merchant and endpoint ids. `.` and `..` are left out because a URL cannot hold them. */
export const NAME_PATTERN = new RegExp(`^(?!\\.{1,2}$)[A-Za-z0-9._-]{1,${MAX_NAME_LENGTH}}$`);

/** Any text that a queue, a key and a log line can all hold. */
export const EVENT_ID_PATTERN = new RegExp(`^[^\\p{Cc}\\p{Cs}\\uFFFE\\uFFFF]{1,${MAX_EVENT_ID_LENGTH}}$`, 'u');
