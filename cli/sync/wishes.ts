import type { z } from 'zod';
import type { EndpointRequest } from '../../shared/api/endpoints.ts';
import type { merchantInputSchema } from '../../shared/api/merchants.ts';
import type { definitionSchema } from '../../shared/api/message-types.ts';

/** One resource as a file wants it. */
export interface Wish<Body> {
  readonly id: string;
  /** What to PUT, already valid. */
  readonly body: Body;
  /** Takes a dotted path such as `headers.host`, or nothing for the resource as a whole. */
  lineOf(field?: string): number;
}

export type TypeWish = Wish<z.output<typeof definitionSchema>>;
export type EndpointWish = Wish<EndpointRequest>;

export interface MerchantWish extends Wish<z.output<typeof merchantInputSchema>> {
  readonly endpoints: readonly EndpointWish[] | undefined;
}

/** A list that is undefined is one that the file does not speak of, so nothing of it is pruned. */
export interface Wishes {
  readonly types: readonly TypeWish[] | undefined;
  readonly merchants: readonly MerchantWish[] | undefined;
}
