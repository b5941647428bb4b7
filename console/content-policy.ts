import { z } from 'zod';

/** Lets style elements past the content security policy. */
export const styleNonce = document.querySelector<HTMLMetaElement>('meta[property="csp-nonce"]')?.nonce ?? '';

// The scroll lock of dialogs looks for the nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: styleNonce });

// Must run before any schema is made, or zod tries out eval.
z.config({ jitless: true });
