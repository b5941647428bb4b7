import type { EndpointOutcome } from '../../shared/api/dry-run.ts';
import type { EndpointView } from '../../shared/api/endpoints.ts';
import { type Deployed, endpointBody, merchantBody, typeBody } from './deployed.ts';
import { differences, type Step } from './steps.ts';
import type { EndpointWish, Wish, Wishes } from './wishes.ts';

const SECRET_FIELDS = ['secret', 'token', 'headers'];

/** What to create and update, each merchant before its endpoints. */
export function writesFor(
  { types = [], merchants = [] }: Wishes,
  deployed: Deployed,
  outcomes: ReadonlyMap<EndpointWish, EndpointOutcome>,
): Step[] {
  const steps = [
    ...types.map((wish) => put('messageType', wish, deployed.types.get(wish.id), typeBody)),
    ...merchants.flatMap((wish) => {
      const current = deployed.merchants.get(wish.id);
      const endpoints = (wish.endpoints ?? []).map((endpoint) => {
        const stored = current?.endpoints?.find(({ id }) => id === endpoint.id);
        return putEndpoint(wish.id, endpoint, stored, outcomes.get(endpoint)?.changes ?? []);
      });
      return [put('merchant', wish, current, merchantBody), ...endpoints];
    }),
  ];
  return steps.filter((step) => step.differences.length > 0);
}

export function deletionsFor({ types, merchants }: Wishes, deployed: Deployed): Step[] {
  const endpoints = (merchants ?? []).flatMap(({ id: merchantId, endpoints }) => {
    const stored = new Map(deployed.merchants.get(merchantId)?.endpoints?.map((each) => [each.id, each]));
    return unwanted('endpoint', stored, endpoints).map((step) => ({ ...step, merchantId }));
  });
  return [
    ...endpoints,
    ...unwanted('merchant', deployed.merchants, merchants),
    ...unwanted('messageType', deployed.types, types),
  ];
}

function put<View extends { version: number }>(
  kind: Step['kind'],
  wish: Wish<object>,
  current: View | undefined,
  bodyOf: (view: View) => object,
): Step {
  const from = current ? bodyOf(current) : {};
  return { kind, id: wish.id, wish, version: current?.version, differences: differences(from, wish.body) };
}

function putEndpoint(
  merchantId: string,
  wish: EndpointWish,
  current: EndpointView | undefined,
  changes: readonly string[],
): Step {
  const step = put('endpoint', wish, current, endpointBody);
  const described = changes.flatMap((field) =>
    SECRET_FIELDS.includes(field) ? { field } : step.differences.filter((each) => each.field.split('.')[0] === field),
  );
  return { ...step, merchantId, differences: described };
}

function unwanted(
  kind: Step['kind'],
  stored: ReadonlyMap<string, { version: number }>,
  wishes: readonly Wish<object>[] | undefined,
): Step[] {
  if (!wishes) return [];
  const wanted = new Set(wishes.map(({ id }) => id));
  return [...stored].flatMap(([id, { version }]) => (wanted.has(id) ? [] : { kind, id, version, differences: [] }));
}
