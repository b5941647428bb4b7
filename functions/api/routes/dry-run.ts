import {
  type EndpointOutcome,
  endpointsPreviewRequestSchema,
  endpointsPreviewSchema,
  MAX_PREVIEWED_ENDPOINTS,
  quotaSchema,
} from '../../../shared/api/dry-run.ts';
import { type EndpointRequest, MAX_ENDPOINTS } from '../../../shared/api/endpoints.ts';
import { MAX_MERCHANT_BYTES } from '../../../shared/api/merchants.ts';
import { dataKey } from '../../../shared/aws/encryption/data-key.ts';
import { decryptEndpoints } from '../../../shared/aws/encryption/endpoint-secrets.ts';
import type { DecryptedEndpoint } from '../../../shared/domain/config/endpoint.ts';
import { exceedsBytes } from '../../../shared/domain/json/limits.ts';
import { stringifyPlain } from '../../../shared/domain/json/plain.ts';
import { changesOf } from '../changes.ts';
import { ApiError } from '../http/problem.ts';
import { ADMIN, type Route, route } from '../http/route.ts';
import { revisedEndpoint } from '../merchants/revise-endpoint.ts';
import { rulesInUse } from '../rule-quota.ts';
import type { Services } from '../services.ts';

/** With each of its lists at its limit. */
const MAX_VALUES_PER_ENDPOINT = 400;

/** What a client needs in order to find every refusal in a large change before it writes any of it. */
export function dryRunRoutes(services: Services): Route[] {
  const { merchants, runtime } = services;

  /** Leaves the revised endpoint in `own`, where it counts against the limits of those that follow. */
  function tryPut(own: Map<string, DecryptedEndpoint>, id: string, request: EndpointRequest): EndpointOutcome {
    try {
      const current = own.get(id);
      const next = revisedEndpoint(id, { current }, request, runtime.stack.addressPolicy, services.now());
      own.set(id, next);
      const changes = changesOf(current, next).flatMap(({ field }) => (field === 'oldSecrets' ? [] : field));
      if (own.size <= MAX_ENDPOINTS && !exceedsBytes(stringifyPlain([...own.values()]), MAX_MERCHANT_BYTES)) {
        return { changes, errors: [] };
      }
      const message = `a merchant may have ${MAX_ENDPOINTS} endpoints, of ${MAX_MERCHANT_BYTES / 1024} KiB in all`;
      return { changes: [], errors: [{ field: '', message }] };
    } catch (error) {
      if (error instanceof ApiError) return { changes: [], errors: error.problem.errors };
      throw error;
    }
  }

  return [
    route({
      id: 'previewEndpoints',
      method: 'POST',
      path: '/v1/endpoints/preview',
      summary: 'Says what a PUT of each endpoint would change or be refused for, and stores nothing',
      roles: ADMIN,
      audited: false,
      body: endpointsPreviewRequestSchema,
      bodyOptions: { maxValues: MAX_PREVIEWED_ENDPOINTS * MAX_VALUES_PER_ENDPOINT },
      response: endpointsPreviewSchema,
      async handle({ body: { endpoints } }) {
        const stored = await merchants.getMany([...new Set(endpoints.map(({ merchantId }) => merchantId))]);
        const key = await dataKey(runtime);
        const owned = new Map(
          stored.map((merchant) => [merchant.id, new Map(decryptEndpoints(key, merchant).map((one) => [one.id, one]))]),
        );
        const items = endpoints.map(({ merchantId, endpointId, endpoint }) => {
          const own = owned.get(merchantId) ?? new Map<string, DecryptedEndpoint>();
          owned.set(merchantId, own);
          return tryPut(own, endpointId, endpoint);
        });
        return { body: { items } };
      },
    }),
    route({
      id: 'getQuota',
      method: 'GET',
      path: '/v1/quota',
      summary: 'Gives the EventBridge rules that bmq uses, and how many it may',
      roles: ADMIN,
      response: quotaSchema,
      handle: async () => ({ body: { maxRules: runtime.stack.maxRules, rules: await rulesInUse(services) } }),
    }),
  ];
}
