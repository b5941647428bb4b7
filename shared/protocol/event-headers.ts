/** Request headers that name the event, in every profile. No signature covers them. */
export const EVENT_HEADERS = {
  /** Whose event it is. */
  merchantId: 'bmq-merchant-id',
  eventId: 'bmq-event-id',
  /** Only on a request to a partner: that partner's own id. */
  partnerId: 'bmq-partner-id',
} as const;

/** Percent-encodes what a header cannot carry, and `%` itself, so that `decodeURIComponent` gives the text back. */
export function headerText(text: string): string {
  return text.replaceAll(/[^ -~]+|%|^ | $/gu, encodeURIComponent);
}
