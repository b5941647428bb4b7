import type { EndpointOutcome } from '../../shared/api/dry-run.ts';
import type { EndpointView } from '../../shared/api/endpoints.ts';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import { type Deployed, endpointBody, merchantBody, rolloutBody, settingsBody, typeBody } from './deployed.ts';
import type { Desired, DesiredEndpoint, DesiredState, DesiredType } from './desired-state.ts';
import { differences, type Step } from './steps.ts';

const SECRET_FIELDS = ['secret', 'token', 'headers', 'auth', 'tls'];

/** What to create and update, each merchant before its endpoints. */
export function writesFor(
  { settings, types = [], merchants = [] }: DesiredState,
  deployed: Deployed,
  outcomes: ReadonlyMap<DesiredEndpoint, EndpointOutcome>,
): Step[] {
  const steps = [
    ...(settings ? [put('settings', settings, deployed.settings, settingsBody)] : []),
    ...types.map((desired) => put('messageType', desired, deployed.types.get(desired.id), typeBody)),
    ...merchants.flatMap((desired) => {
      const current = deployed.merchants.get(desired.id);
      const endpoints = (desired.endpoints ?? []).map((endpoint) => {
        const stored = current?.endpoints?.find(({ id }) => id === endpoint.id);
        return putEndpoint(desired.id, endpoint, stored, outcomes.get(endpoint)?.changes ?? []);
      });
      return [put('merchant', desired, current, merchantBody), ...endpoints];
    }),
  ];
  return steps.filter((step) => step.differences.length > 0);
}

/** Whether saving the type makes its rollout the next version, as the API does when the two definitions are the same. */
export function promotes({ body }: DesiredType, current: MessageTypeView): boolean {
  const isNew = differences(typeBody(current), body).length > 0;
  return isNew && current.rollout !== undefined && differences(current.rollout.definition, body).length === 0;
}

/** The rollouts to start, change and end. */
export function rolloutStepsFor({ types = [] }: DesiredState, deployed: Deployed): Step[] {
  return types.flatMap((type): Step[] => {
    const { id, rollout } = type;
    const current = deployed.types.get(id);
    const stored = current && promotes(type, current) ? undefined : current?.rollout;
    if (rollout) return [put('rollout', rollout, stored, rolloutBody)].filter((step) => step.differences.length > 0);
    return rollout === null && stored ? [{ kind: 'rollout', id, version: stored.version, differences: [] }] : [];
  });
}

export function deletionsFor({ types, merchants }: DesiredState, deployed: Deployed): Step[] {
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
  desired: Desired<object>,
  current: View | undefined,
  bodyOf: (view: View) => object,
): Step {
  const from = current ? bodyOf(current) : {};
  return { kind, id: desired.id, desired, version: current?.version, differences: differences(from, desired.body) };
}

function putEndpoint(
  merchantId: string,
  desired: DesiredEndpoint,
  current: EndpointView | undefined,
  changes: readonly string[],
): Step {
  const step = put('endpoint', desired, current, endpointBody);
  const described = changes.flatMap((field) =>
    SECRET_FIELDS.includes(field) ? { field } : step.differences.filter((each) => each.field.split('.')[0] === field),
  );
  return { ...step, merchantId, differences: described };
}

function unwanted(
  kind: Step['kind'],
  stored: ReadonlyMap<string, { version: number }>,
  desiredState: readonly Desired<object>[] | undefined,
): Step[] {
  if (!desiredState) return [];
  const wanted = new Set(desiredState.map(({ id }) => id));
  return [...stored].flatMap(([id, { version }]) => (wanted.has(id) ? [] : { kind, id, version, differences: [] }));
}
