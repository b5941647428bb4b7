import type { Catalog } from '../../../shared/domain/catalog.ts';
import type { ChannelKind } from '../../../shared/domain/channel.ts';
import { DEFAULT_CONCURRENCY, type Lane } from '../../../shared/domain/lanes.ts';
import type { Merchant } from '../../../shared/domain/merchant.ts';
import { DEFAULT_MERCHANT_PATH } from '../../../shared/domain/message-type.ts';

/** A channel that the configuration asks for. */
export interface Wish {
  readonly kind: ChannelKind;
  readonly owner: string;
  /** Absent for a key account. */
  readonly topic?: string;
  readonly merchantPath: string;
  readonly concurrency: Readonly<Record<Lane, number>>;
}

export function wishesOf(catalog: Catalog, merchants: readonly Merchant[]): Wish[] {
  const accounts = merchants
    .filter(({ tier }) => tier === 'key')
    .map(
      ({ id, concurrency }): Wish => ({
        kind: 'account',
        owner: id,
        merchantPath: DEFAULT_MERCHANT_PATH,
        concurrency: { ...DEFAULT_CONCURRENCY, ...concurrency },
      }),
    );
  const types = catalog.content.types
    .filter(({ deletedAt }) => deletedAt === undefined)
    .map(
      ({ name, definition: { topic, merchantPath, delivery } }): Wish => ({
        kind: 'type',
        owner: name,
        topic,
        merchantPath,
        concurrency: { ...DEFAULT_CONCURRENCY, ...delivery.concurrency },
      }),
    );
  return [...accounts, ...types];
}
