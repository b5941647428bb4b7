import { EVENT_HEADERS } from '../../protocol/event-headers.ts';
import { STANDARD_HEADERS } from '../../protocol/standard.ts';
import { TIMEOUT_HEADER } from '../../protocol/timeout.ts';

export const RESERVED_MESSAGE = 'bmq or HTTP itself sets this header';

/** An endpoint's own headers may not replace these. */
export const RESERVED_HEADERS: readonly string[] = [
  ...Object.values(STANDARD_HEADERS),
  ...Object.values(EVENT_HEADERS),
  TIMEOUT_HEADER,
  'connection',
  'content-encoding',
  'content-length',
  'content-type',
  'expect',
  'host',
  'keep-alive',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];
