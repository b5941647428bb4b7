import type { Json } from '../../shared/domain/json/exact-json.ts';
import { CALL_SETTINGS } from '../../shared/domain/webhook/profiles/poll.ts';
import { PROFILE_FIELDS } from '../../shared/domain/webhook/profiles/profile.ts';

export type Entry = Map<string, Json>;

/** Groups of settings, whose members are kept one by one. Any other object or list is replaced whole. */
const GROUPS = new Set(['delivery', 'batch', 'concurrency', 'degradation', 'alerts', 'retention', 'smsTemplates']);

/** A file's entry, with what it leaves out taken from the stored one. `null` puts a field back to its default. */
export function overlay(stored: Json | undefined, given: Entry): Entry {
  const result: Entry = new Map(stored instanceof Map ? stored : []);
  const changesProfile = given.has('profile') && given.get('profile') !== result.get('profile');
  if (changesProfile) for (const field of PROFILE_FIELDS) result.delete(field);
  if (changesProfile && given.get('profile') === 'poll')
    for (const field of [...CALL_SETTINGS, 'batch']) result.delete(field);
  for (const [key, value] of given) {
    if (value === null && !['secret', 'token'].includes(key)) result.delete(key);
    else if (value instanceof Map && GROUPS.has(key)) result.set(key, overlay(result.get(key), value));
    else if (value instanceof Map && key === 'headers') result.set(key, overlayHeaders(result.get(key), value));
    else result.set(key, value);
  }
  return result;
}

/** Names match in any case, and a header's `null` is left for the API, to which it means the stored value. */
function overlayHeaders(stored: Json | undefined, given: Entry): Entry {
  const names = new Set([...given.keys()].map((name) => name.trim().toLowerCase()));
  const kept = stored instanceof Map ? [...stored].filter(([name]) => !names.has(name)) : [];
  return new Map([...kept, ...given]);
}
