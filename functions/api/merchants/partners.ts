import type { Changed } from '../../../shared/aws/documents.ts';
import type { Merchant } from '../../../shared/domain/config/merchant.ts';
import { fieldError } from '../http/problem.ts';
import type { Services } from '../services.ts';

/** A link is to one creation of a partner, so that whoever reuses its id gets nothing. Undefined for none. */
export async function partnerUids(
  { merchants }: Services,
  storeId: string,
  partnerIds: readonly string[],
): Promise<string[] | undefined> {
  const uids = new Map((await merchants.getMany(partnerIds)).map(({ id, uid }) => [id, uid]));
  const linked = partnerIds.map((id, index) => {
    const uid = uids.get(id);
    if (id === storeId) throw fieldError(400, `partners.${index}`, 'a merchant cannot be its own partner');
    if (uid === undefined) throw fieldError(422, `partners.${index}`, `there is no merchant "${id}". Create it first`);
    return uid;
  });
  return linked.length > 0 ? linked : undefined;
}

/** Workers end what is queued for a partner that a store has lost. These jobs end what waits in the table. */
export function abandonUnlinked({ jobs }: Services, { before, after }: Changed<Merchant>): Promise<unknown> {
  const unlinked = before?.partners?.filter((uid) => !after?.partners?.includes(uid)) ?? [];
  return Promise.all(
    unlinked.map((merchantUid) => jobs.start({ action: 'abandon', merchantUid, storeId: before?.id })),
  );
}
