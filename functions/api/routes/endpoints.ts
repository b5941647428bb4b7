import type { Change } from '../../../shared/api/audit.ts';
import {
  type EndpointView,
  endpointInputSchema,
  endpointSchema,
  endpointSecretSchema,
  endpointWithSecretSchema,
} from '../../../shared/api/endpoints.ts';
import type { Changed } from '../../../shared/aws/documents.ts';
import { dataKey } from '../../../shared/aws/encryption/data-key.ts';
import { type DecryptedEndpoint, type Endpoint, isPolled } from '../../../shared/domain/config/endpoint.ts';
import { reopened } from '../../../shared/domain/health/call-samples.ts';
import { withoutEndpoints } from '../../../shared/domain/health/health.ts';
import { changesOf } from '../changes.ts';
import { listRoute, pageOf } from '../http/list-route.ts';
import { found } from '../http/problem.ts';
import { ADMIN_OR_OWNER, type Route, route } from '../http/route.ts';
import { editEndpoint, editMerchant, endpointOf, loadEndpoint } from '../merchants/edit.ts';
import { noSecret, revisedEndpoint, rotated } from '../merchants/revise-endpoint.ts';
import { endpointView, listedEndpoints } from '../merchants/views.ts';
import type { Services } from '../services.ts';

const PATH = '/v1/merchants/{merchantId}/endpoints/{endpointId}';

export function endpointRoutes(services: Services): Route[] {
  const { health, runtime } = services;

  async function view(merchantId: string, endpoint: DecryptedEndpoint): Promise<EndpointView> {
    const config = await services.config(merchantId);
    return endpointView(merchantId, endpoint, config.catalog, config.health(merchantId), services.now());
  }

  async function reopen(merchantId: string, endpoint: Endpoint): Promise<void> {
    await health.update(merchantId, (current) => reopened(current, endpoint));
    await services.control([
      { kind: 'release', merchantId },
      { kind: 'health', merchantId },
    ]);
  }

  async function forget(merchantId: string, endpointUid: string): Promise<void> {
    await health.update(merchantId, (current) => withoutEndpoints(current, (uid) => uid === endpointUid));
    await services.control({ kind: 'health', merchantId });
  }

  return [
    listRoute({
      id: 'listEndpoints',
      path: '/v1/merchants/{merchantId}/endpoints',
      summary: "Lists a merchant's endpoints by id, without secrets or header values",
      roles: ADMIN_OR_OWNER,
      item: endpointSchema,
      async list({ params: { merchantId }, query }) {
        const config = await services.config(merchantId);
        const merchant = found(config.merchant(merchantId), 'merchant', merchantId);
        return pageOf(
          listedEndpoints(await dataKey(runtime), merchant, config.catalog, config.health(merchantId), services.now()),
          ({ id }) => id,
          query,
        );
      },
    }),
    route({
      id: 'getEndpoint',
      method: 'GET',
      path: PATH,
      summary: 'Gives an endpoint with its state',
      roles: ADMIN_OR_OWNER,
      versioned: true,
      response: endpointSchema,
      handle: async ({ params }) => ({ body: await view(params.merchantId, await loadEndpoint(services, params)) }),
    }),
    route({
      id: 'putEndpoint',
      method: 'PUT',
      path: PATH,
      summary: 'Creates an endpoint and answers with its secret, or replaces and enables it',
      roles: ADMIN_OR_OWNER,
      versioned: true,
      body: endpointInputSchema,
      response: endpointWithSecretSchema,
      async handle({ params, body, requireVersion }) {
        const changed = await editEndpoint(services, params, async (current) => {
          requireVersion(current?.version);
          const predecessor = current
            ? undefined
            : await services.merchants.tombstone(params.merchantId, params.endpointId);
          return revisedEndpoint(
            params.endpointId,
            { current, predecessor },
            body,
            runtime.stack.addressPolicy,
            services.now(),
          );
        });
        const endpoint = changed.after;
        if (changed.before) await reopen(params.merchantId, endpoint);
        const secret = changed.before?.profile === endpoint.profile ? undefined : endpoint.secret || undefined;
        return { body: { ...(await view(params.merchantId, endpoint)), secret }, changes: endpointChanges(changed) };
      },
    }),
    route({
      id: 'deleteEndpoint',
      method: 'DELETE',
      path: PATH,
      summary: 'Deletes an endpoint, and marks its unfinished deliveries dead',
      roles: ADMIN_OR_OWNER,
      versioned: true,
      // It decrypts nothing, so that it also works when the table's key has been lost.
      async handle({ params: { merchantId, endpointId }, requireVersion }) {
        const { before: merchant } = await editMerchant(services, merchantId, (current) => {
          requireVersion(found(endpointOf(current, endpointId), 'endpoint', endpointId).version);
          return { ...current, endpoints: current.endpoints.filter(({ id }) => id !== endpointId) };
        });
        const before = endpointOf(merchant, endpointId) as Endpoint;
        await Promise.all([
          services.jobs.start({ action: 'abandon', merchantUid: merchant.uid, endpointId, endpointUid: before.uid }),
          forget(merchantId, before.uid),
        ]);
        return { changes: endpointChanges({ before, after: undefined }) };
      },
    }),
    route({
      id: 'enableEndpoint',
      method: 'POST',
      path: `${PATH}/enable`,
      summary: 'Enables an endpoint that answered 410, closes its circuit, and releases what waited',
      roles: ADMIN_OR_OWNER,
      response: endpointSchema,
      async handle({ params }) {
        const endpoint = await loadEndpoint(services, params);
        await reopen(params.merchantId, endpoint);
        return { body: await view(params.merchantId, endpoint) };
      },
    }),
    route({
      id: 'getEndpointSecret',
      method: 'GET',
      path: `${PATH}/secret`,
      summary: "Gives an endpoint's secret",
      roles: ADMIN_OR_OWNER,
      response: endpointSecretSchema,
      async handle({ params }) {
        const { secret, token, profile } = await loadEndpoint(services, params);
        if (isPolled({ profile })) throw noSecret();
        return { body: { secret, token } };
      },
    }),
    route({
      id: 'rotateEndpointSecret',
      method: 'POST',
      path: `${PATH}/rotate-secret`,
      summary: 'Makes a new secret. The old one signs too for a day',
      roles: ADMIN_OR_OWNER,
      versioned: true,
      response: endpointWithSecretSchema,
      async handle({ params, requireVersion }) {
        const changed = await editEndpoint(services, params, (current) => {
          const endpoint = found(current, 'endpoint', params.endpointId);
          requireVersion(endpoint.version);
          return rotated(endpoint, services.now());
        });
        const endpoint = changed.after;
        const body = { ...(await view(params.merchantId, endpoint)), secret: endpoint.secret };
        return { body, changes: endpointChanges(changed) };
      },
    }),
  ];
}

/** A URL's path or query can be a credential too, so only its origin is shown. */
function endpointChanges({ before, after }: Changed<Endpoint>): Change[] {
  const [from, to] = [before, after].map(
    (each) =>
      each && {
        ...each,
        oldSecrets: undefined,
        encryptedSecrets: undefined,
        origin: each.url && new URL(each.url).origin,
      },
  );
  return changesOf(from, to, ['url', 'secret', 'token', 'headers', 'auth', 'tls', 'when']);
}
