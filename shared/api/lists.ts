import { z } from 'zod';
import { integer } from './fields.ts';

export const DEFAULT_PAGE_SIZE = 50;
export const MAX_PAGE_SIZE = 1000;

/** A whole number in a query string. */
export function queryInteger(min: number, max: number) {
  return z
    .preprocess((text: string | number) => (/^-?\d+$/.test(String(text)) ? Number(text) : text), integer(min, max))
    .meta({ type: 'integer', minimum: min, maximum: max });
}

export const pagingShape = {
  limit: queryInteger(1, MAX_PAGE_SIZE).default(DEFAULT_PAGE_SIZE),
  cursor: z.string().optional().meta({ description: 'The nextCursor of the page before' }),
};

export function listSchema<Item extends z.ZodType>(item: Item) {
  return z.object({
    items: z.array(item),
    nextCursor: z.string().nullable().meta({ description: 'Null at the end. A page before it can be short or empty' }),
  });
}

export type List<Item> = { items: Item[]; nextCursor: string | null };
