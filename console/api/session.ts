import { useSyncExternalStore } from 'react';

const KEY_ITEM = 'bmq.key.1';

export interface Session {
  readonly key?: string | undefined;
  /** Why the last key is no longer in use. */
  readonly refusal?: string | undefined;
}

const listeners = new Set<() => void>();
let session: Session = { key: sessionStorage.getItem(KEY_ITEM) ?? undefined };

function change(next: Session): void {
  if (next.key) sessionStorage.setItem(KEY_ITEM, next.key);
  else sessionStorage.removeItem(KEY_ITEM);
  session = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const currentKey = (): string | undefined => session.key;
export const useSession = (): Session => useSyncExternalStore(subscribe, () => session);

export function signIn(pasted: string): void {
  const key = pasted
    .replaceAll(/\p{Cf}/gu, '')
    .trim()
    .replace(/^Bearer\s+/i, '');
  change(/^[ -~]+$/.test(key) ? { key } : { refusal: 'A key has only Latin letters, digits and punctuation.' });
}

/** Keeps unpublished drafts, for whoever signs in again. */
export function refuseKey(refusal: string): void {
  change({ refusal });
}

export function signOut(): void {
  sessionStorage.clear();
  change({});
}

/** The sandbox's link ends in `#key=…`, which must not stay in the address bar or behind the Back button. */
export function takeKeyFromAddress(): void {
  if (!location.hash.startsWith('#key=')) return;
  const key = location.hash.slice('#key='.length);
  history.replaceState(null, '', '#/');
  signIn(key);
}
