import type { Converter } from '../config/applied-rule.ts';
import type { Catalog } from '../config/catalog.ts';
import { MINUTE_MS } from '../time.ts';
import type { BusEvent } from './bus-event.ts';
import type { Offer } from './fan-out.ts';

/** How long the bus may take between matching an event and queueing it, as far as bmq allows for it. */
const BUS_LAG_MS = MINUTE_MS;

/**
 * Which types convert the copy of an event that came through `queue`. Each type's bus rule brings that type its own copy.
 * A key account's copy serves every type, and any copy serves a type whose rule may have missed the event.
 */
export function offerFromQueue(event: BusEvent, queue: string | undefined, catalog: Catalog): Offer {
  const channel = catalog.queue(queue ?? '')?.channel;
  const topicTypes = catalog.convertersFor(event);
  const matchedAt = Math.max(event.publishedAt, event.queuedAt - BUS_LAG_MS);
  const isServedHere = ({ name }: Converter): boolean =>
    !channel ||
    channel.kind === 'account' ||
    (channel.kind === 'type' && channel.owner === name) ||
    (catalog.activeSince(name, event.topic) ?? Infinity) > matchedAt;
  return { event, types: topicTypes.filter(isServedHere), topicTypes };
}

/** Today's rules for an event that is replayed: that of the one type which it has an outcome for, or those of its topic. */
export function offerAgain(event: BusEvent, messageType: string | undefined, catalog: Catalog): Offer {
  const today = catalog.liveTypes(event.topic);
  const then = catalog.convertersFor(event);
  const type = messageType === undefined ? undefined : catalog.type(messageType);
  const successors = today.filter(({ name }) => !then.some((earlier) => earlier.name === name));
  const choices = type ? [type.deletedAt === undefined ? [type] : successors, [type]] : [today, then];
  const types = choices.find(({ length }) => length > 0) ?? [];
  // The types of its own time count too, so that deleting the seller's type does not hand it the courier's message.
  const topicTypes = new Map([...then, ...today, ...types].map((each) => [each.name, each]));
  return { event, types, topicTypes: [...topicTypes.values()], isReplay: true };
}
