import { MAX_ENDPOINTS } from '../../../shared/api/endpoints.ts';
import { MAX_MERCHANT_BYTES } from '../../../shared/api/merchants.ts';
import { dataKey } from '../../../shared/aws/encryption/data-key.ts';
import { decryptEndpoint, decryptEndpoints, encryptEndpoint } from '../../../shared/aws/encryption/endpoint-secrets.ts';
import type { DecryptedEndpoint, Endpoint } from '../../../shared/domain/config/endpoint.ts';
import type { Merchant } from '../../../shared/domain/config/merchant.ts';
import { stringifyPlain } from '../../../shared/domain/json/plain.ts';
import { ApiError, found } from '../http/problem.ts';
import type { Services } from '../services.ts';

export interface EndpointAddress {
  readonly merchantId: string;
  readonly endpointId: string;
}

/** Changes a merchant that exists. Only endpoints count against its size, so that a full one can still be paused. */
export async function editMerchant(
  { merchants }: Services,
  merchantId: string,
  edit: (current: Merchant) => Promise<Merchant> | Merchant,
): Promise<{ before: Merchant; after: Merchant }> {
  const { before, after } = await merchants.update(merchantId, (current) =>
    edit(found(current, 'merchant', merchantId)),
  );
  return { before: before as Merchant, after: after as Merchant };
}

/** `edit` returns its argument to write nothing. */
export async function editEndpoint(
  services: Services,
  { merchantId, endpointId }: EndpointAddress,
  edit: (current: DecryptedEndpoint | undefined) => Promise<DecryptedEndpoint> | DecryptedEndpoint,
): Promise<{ before: DecryptedEndpoint | undefined; after: DecryptedEndpoint }> {
  const key = await dataKey(services.runtime);
  const changed = await editMerchant(services, merchantId, async (merchant) => {
    const all = decryptEndpoints(key, merchant);
    const current = all.find(({ id }) => id === endpointId);
    const next = await edit(current);
    if (next === current) return merchant;
    const endpoints = [...all.filter((endpoint) => endpoint !== current), next].sort((a, b) => (a.id < b.id ? -1 : 1));
    requireWithinLimits({ ...merchant, endpoints });
    return { ...merchant, endpoints: endpoints.map((endpoint) => encryptEndpoint(key, merchant, endpoint)) };
  });
  const [before, after] = [changed.before, changed.after].map((merchant) =>
    decryptEndpoints(key, merchant).find(({ id }) => id === endpointId),
  );
  return { before, after: after as DecryptedEndpoint };
}

export function endpointOf(merchant: Merchant | undefined, endpointId: string): Endpoint | undefined {
  return merchant?.endpoints.find(({ id }) => id === endpointId);
}

export async function loadEndpoint(
  services: Services,
  { merchantId, endpointId }: EndpointAddress,
): Promise<DecryptedEndpoint> {
  const merchant = found(await services.merchants.get(merchantId), 'merchant', merchantId);
  const endpoint = found(endpointOf(merchant, endpointId), 'endpoint', endpointId);
  return decryptEndpoint(await dataKey(services.runtime), merchant, endpoint);
}

function requireWithinLimits(merchant: Merchant): void {
  if (merchant.endpoints.length > MAX_ENDPOINTS) {
    throw new ApiError(409, `The merchant has ${MAX_ENDPOINTS} endpoints, which is the limit.`);
  }
  const bytes = Buffer.byteLength(stringifyPlain(merchant));
  if (bytes > MAX_MERCHANT_BYTES) {
    throw new ApiError(
      413,
      `The merchant and its endpoints would take ${bytes} bytes; the limit is ${MAX_MERCHANT_BYTES}.`,
    );
  }
}
