import type { DecryptedEndpoint, SuccessRule } from '../../config/endpoint.ts';

/** What a request says, in whatever profile. */
export interface WebhookMessage {
  /** The `webhook-id`. */
  readonly id: string;
  readonly messageType: string;
  readonly eventId: string;
  /** ISO 8601. */
  readonly eventTime: string;
  /** Whose event it is. */
  readonly merchantId: string;
  /** Set if it goes to a partner of that merchant. */
  readonly partnerId?: string | undefined;
  /** The converted data, as JSON text. */
  readonly data: string;
  /** The same for the events that must be handled one after the other. */
  readonly orderGroup?: string | undefined;
  /** Set on a message that stands for a batch. Its `data` is then the whole body. */
  readonly items?: readonly WebhookMessage[];
}

/** The settings that only some profiles take. */
export const PROFILE_FIELDS = ['appKey', 'token', 'signature', 'alertAfterMinutes'] as const;

export interface SettingFault {
  readonly field: string;
  readonly message: string;
}

/** One wire format. Nothing outside this folder asks which profile an endpoint has. */
export interface Profile {
  readonly fields: readonly (typeof PROFILE_FIELDS)[number][];
  /** Applies where the endpoint has no `success` of its own. */
  readonly success?: SuccessRule;
  /** Whether a request has room for several signatures, so that an old secret can sign beside a new one. */
  readonly canRotate: boolean;
  /** The secret to store for what was typed. If none was, a new one, unless only the receiver can name it. */
  secretOf(typed: string | undefined): string | undefined;
  faultsOf(endpoint: DecryptedEndpoint): Iterable<SettingFault>;
  urlOf(endpoint: DecryptedEndpoint, messageType: string): URL;
  /** The endpoint's own headers, as they are sent with this message. */
  ownHeaders(endpoint: DecryptedEndpoint, message: WebhookMessage, now: number): DecryptedEndpoint['headers'];
  /** The part of the body that is the same on every attempt. */
  contentOf(message: WebhookMessage): string;
  sign(
    endpoint: DecryptedEndpoint,
    message: WebhookMessage,
    now: number,
  ): { readonly body: string; readonly headers: Readonly<Record<string, string>> };
}
