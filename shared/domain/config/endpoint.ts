import type { Condition } from '../rules/rule.ts';
import type { Identity } from './identity.ts';
import { coversType } from './names.ts';

export const PROFILE_NAMES = ['standard', 'jddj', 'custom', 'poll'] as const;
export type ProfileName = (typeof PROFILE_NAMES)[number];

export const SIGNATURE_ALGORITHMS = ['sha256', 'sha512', 'sha1'] as const;
export const SIGNATURE_ENCODINGS = ['hex', 'base64'] as const;

/** How the `custom` profile signs: an HMAC of the template `signs`, sent as the template `value`. */
export interface Signature {
  readonly header: string;
  readonly algorithm: (typeof SIGNATURE_ALGORITHMS)[number];
  readonly encoding: (typeof SIGNATURE_ENCODINGS)[number];
  readonly signs: string;
  readonly value: string;
}

export interface SuccessRule {
  readonly path: string;
  /** Plain values; a number that a double cannot hold is an ExactNumber. */
  readonly values: readonly unknown[];
}

export interface Endpoint extends Identity {
  readonly id: string;
  /** Absent only if it polls. */
  readonly url?: string | undefined;
  /** Names, prefixes or `*`. */
  readonly messageTypes: readonly string[];
  /** It gets only the events whose converted data meets these. */
  readonly when?: Condition[] | undefined;
  /** Events of one merchant and `orderKey` go to it one after the other. */
  readonly ordered?: true | undefined;
  readonly batch?: { readonly maxSize: number; readonly maxWaitSeconds: number } | undefined;
  readonly profile: ProfileName;
  /** How long it may go without a poll, while deliveries wait, before it counts as failing. */
  readonly alertAfterMinutes?: number | undefined;
  readonly signature?: Signature | undefined;
  readonly success?: SuccessRule | undefined;
  readonly rateLimitPerSecond?: number | undefined;
  readonly appKey?: string | undefined;
  /** Its `EndpointSecrets`. Until the migration has reached it, an earlier format's endpoint has those in plain text. */
  readonly encryptedSecrets?: string | undefined;
  /** A delivery to this `url` has succeeded. A worker notes that, and it makes no new version. */
  readonly wasReached?: true | undefined;
  readonly version: number;
  readonly createdAt: number;
  readonly updatedAt: number;
}

export interface BasicAuth {
  readonly type: 'basic';
  readonly username: string;
  readonly password: string;
}

/** OAuth 2's client credentials grant. */
export interface OAuthClient {
  readonly type: 'oauth2';
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly scope?: string | undefined;
}

/** In PEM. `cert` and `key` are what bmq shows the server, and `ca` is what it trusts in place of the public authorities. */
export interface TlsSettings {
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  readonly ca?: string | undefined;
}

export interface EndpointSecrets {
  readonly secret: string;
  /** Rotated secrets that still sign, each until its own time. */
  readonly oldSecrets: readonly { readonly secret: string; readonly until: number }[];
  readonly token?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly auth?: BasicAuth | OAuthClient | undefined;
  readonly tls?: TlsSettings | undefined;
}

/** Only ever in memory. */
export type DecryptedEndpoint = Endpoint & EndpointSecrets;

/** Its merchant fetches its deliveries, and bmq calls nobody. */
export function isPolled({ profile }: { readonly profile?: ProfileName | undefined }): boolean {
  return profile === 'poll';
}

export function subscribes({ messageTypes }: Pick<Endpoint, 'messageTypes'>, messageType: string): boolean {
  return messageTypes.some((pattern) => coversType(pattern, messageType));
}
