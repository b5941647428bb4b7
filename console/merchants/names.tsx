import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { nameSchema } from '../../shared/api/fields.ts';
import type { List } from '../../shared/api/lists.ts';
import { MAX_LISTED_IDS, type MerchantView } from '../../shared/api/merchants.ts';
import { call } from '../api/client.ts';
import { api, withQuery } from '../api/resources.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { merchantLabel } from '../ui/format.ts';
import type { Column } from '../ui/rows.tsx';
import { Notice } from '../ui/states.tsx';

const FRESH_MS = 60_000;

let gathering: { readonly ids: string[]; readonly reply: Promise<List<MerchantView>> } | undefined;

/** The rows of a table ask at the same moment, and share one request. */
async function load(id: string): Promise<MerchantView | null> {
  if (!nameSchema.safeParse(id).success) return null;
  if (!gathering || gathering.ids.length === MAX_LISTED_IDS) {
    const ids: string[] = [];
    const reply = new Promise((done) => setTimeout(done)).then(() => {
      if (gathering?.ids === ids) gathering = undefined;
      const { path, query } = api.merchants({ ids: ids.join() });
      return call<List<MerchantView>>('GET', withQuery(path, query));
    });
    gathering = { ids, reply };
  }
  gathering.ids.push(id);
  return (await gathering.reply).items.find((merchant) => merchant.id === id) ?? null;
}

/** Null if there is no such merchant. Undefined until that is known, and for a merchant's own key. */
export function useMerchant(id: string | undefined): MerchantView | null | undefined {
  const enabled = useIsAdmin() && !!id;
  return useQuery({ queryKey: ['merchant', id], queryFn: () => load(id as string), enabled, staleTime: FRESH_MS }).data;
}

export function useMerchantLabel(id: string | undefined): string | undefined {
  const merchant = useMerchant(id);
  return id && merchantLabel(id, merchant?.name);
}

export function MerchantName({ id }: { id: string | undefined }): ReactNode {
  return useMerchantLabel(id);
}

/** In a partner's lists. */
export const storeColumn: Column<{ storeId?: string | undefined }> = {
  label: 'Store',
  isOptional: true,
  cell: ({ storeId }) => storeId && <MerchantName id={storeId} />,
};

export function UnknownMerchant({ id }: { id: string }): ReactNode {
  return (
    useMerchant(id) === null && (
      <Notice tone="warn">
        There is no merchant “{id}”. The id may be mistyped. If it was deleted, what is kept of it shows here.
      </Notice>
    )
  );
}
