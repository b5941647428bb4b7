import type { Config } from '../../../shared/aws/config-reader.ts';
import { HELD_MARK } from '../../../shared/aws/deliveries/delivery-item.ts';
import { type Item, keyAfter, type Table } from '../../../shared/aws/table.ts';
import { KEY_END } from '../../../shared/aws/table-schema.ts';
import { type Lot, lotAt, lotOf, lotState } from './lots.ts';

/** One shard's part of a lot that waits behind an open circuit. */
export interface Blocked {
  readonly partition: string;
  readonly lot: Lot;
  readonly probeAt: number;
  /** Of the first to give up. */
  readonly giveUpAt: number;
}

export interface Survey {
  readonly going: readonly Item[];
  readonly blocked: readonly Blocked[];
}

export interface SurveyScope {
  readonly merchantId: string;
  readonly config: Config;
  readonly now: number;
  /** About how many to find in each lot. */
  readonly perLot: number;
}

/** The heads of a merchant's lots in one shard. It jumps over the rest, so a long lot neither costs much nor hides the next. */
export async function surveyShard(
  table: Table,
  partition: string,
  { merchantId, config, now, perLot }: SurveyScope,
): Promise<Survey> {
  const going: Item[] = [];
  const blocked = new Map<string, Blocked>();

  /** Behind a circuit, those whose time is up go for their last attempt. If held, those still counting down go to be parked as held. */
  const note = (entry: Item): void => {
    const lot = lotOf(entry);
    const state = lotState(lot, config, now);
    if (state.is === 'behind-circuit' && lot.time > now) {
      if (!blocked.has(lot.prefix))
        blocked.set(lot.prefix, { partition, lot, probeAt: state.probeAt, giveUpAt: lot.time });
    } else if (state.is === 'held' ? entry.status === 'retrying' : state.is !== 'throttled') going.push(entry);
  };
  const afterPage = (stoppedAt: string): string => {
    const lot = lotAt(stoppedAt);
    const { is } = lotState(lot, config, now);
    const hasEnough = going.filter((entry) => lotOf(entry).prefix === lot.prefix).length >= perLot;
    const held = lot.prefix + HELD_MARK;
    if (hasEnough || is === 'throttled' || (is === 'held' && stoppedAt > held)) return lot.prefix + KEY_END;
    return blocked.has(lot.prefix) && stoppedAt < held ? held : keyAfter(stoppedAt);
  };

  for (let from: string | undefined = `${merchantId}#`; from !== undefined; ) {
    const { items, stoppedAt } = await table.query(
      { index: 'parked', partition, from, to: `${merchantId}#${KEY_END}` },
      perLot,
    );
    items.forEach(note);
    from = stoppedAt && afterPage(stoppedAt);
  }
  return { going, blocked: [...blocked.values()] };
}
