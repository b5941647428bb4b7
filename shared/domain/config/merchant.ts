import type { Endpoint } from './endpoint.ts';
import type { Identity } from './identity.ts';
import { coversType } from './names.ts';

export interface Mute {
  readonly at: number;
  readonly until?: number | undefined;
}

/** Endpoints are stored inside their merchant, so that one consistent read settles an event's fan-out. */
export interface Merchant extends Identity {
  readonly id: string;
  readonly name?: string | undefined;
  readonly tier: 'regular' | 'key';
  readonly phones: readonly string[];
  /** Of a key account's own queues. */
  readonly concurrency?: { readonly dedicated: number; readonly retry: number } | undefined;
  /** The uids of the merchants whose endpoints also get its events. Some may have been deleted since. */
  readonly partners?: readonly string[] | undefined;
  readonly endpoints: readonly Endpoint[];
  readonly pauses: readonly { readonly messageType: string; readonly at: number }[];
  /** When a pause was last lifted. */
  readonly resumedAt?: number | undefined;
  /** Message types that an operator pins in or out of the degraded lane. */
  readonly pins: readonly { readonly messageType: string; readonly degraded: boolean }[];
  /** An operator's mute stops every SMS about the merchant; the merchant's own stops those to its phones. */
  readonly mutes: { readonly operator?: Mute | undefined; readonly merchant?: Mute | undefined };
  readonly version: number;
  readonly createdAt: number;
  readonly updatedAt: number;
}

export function isPaused(merchant: Merchant, messageType: string): boolean {
  return merchant.pauses.some((pause) => coversType(pause.messageType, messageType));
}

export function isMuted(mute: Mute | undefined, now: number): boolean {
  return mute !== undefined && (mute.until === undefined || mute.until > now);
}

/** Whether an operator holds this type in the degraded lane or out of it. Undefined if neither. */
export function pinOf({ pins }: Merchant, messageType: string): boolean | undefined {
  return pins.find((pin) => pin.messageType === messageType)?.degraded;
}
