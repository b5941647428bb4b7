import { itemText } from '../items.ts';
import type { Profile } from './profile.ts';

/** Those that say how to make a call. */
export const CALL_SETTINGS = ['url', 'headers', 'auth', 'tls', 'success', 'rateLimitPerSecond', 'secret'] as const;

function neverCalled(): never {
  throw new Error('An endpoint that polls is never called');
}

/** The merchant fetches its deliveries from the API, with its key. So nothing is signed. */
export const poll: Profile = {
  fields: ['alertAfterMinutes'],
  canRotate: false,
  secretOf: (typed) => typed ?? '',
  contentOf: itemText,
  urlOf: neverCalled,
  ownHeaders: neverCalled,
  sign: neverCalled,

  *faultsOf(endpoint) {
    for (const field of CALL_SETTINGS.filter((each) => endpoint[each]))
      yield { field, message: 'an endpoint that polls is never called, so it has no use for this' };
    if (endpoint.batch) yield { field: 'batch', message: 'each poll says by its limit how many items it takes' };
  },
};
