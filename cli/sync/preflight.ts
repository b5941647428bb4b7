import pMap from 'p-map';
import {
  busRuleId,
  type EndpointOutcome,
  MAX_PREVIEWED_ENDPOINTS,
  type Quota,
  type RuleInUse,
} from '../../shared/api/dry-run.ts';
import { MAX_ENDPOINTS } from '../../shared/api/endpoints.ts';
import { chunks } from '../../shared/chunks.ts';
import { unmatchedPatterns } from '../../shared/domain/config/names.ts';
import { stringifyPlain } from '../../shared/domain/json/plain.ts';
import { type ApiClient, CONCURRENCY, type Session } from '../api-client.ts';
import type { Fault } from '../failure.ts';
import type { Deployed } from './deployed.ts';
import type { Desired, DesiredEndpoint, DesiredMerchant, DesiredState } from './desired-state.ts';

/** Half of what the API takes, which leaves room for the ids. */
const PREVIEW_BYTES = 1024 * 1024;

export async function previewEndpoints(
  api: ApiClient,
  wanted: readonly { readonly merchantId: string; readonly desired: Desired<object> }[],
): Promise<EndpointOutcome[]> {
  const endpoints = wanted.map(({ merchantId, desired }) => ({
    merchantId,
    endpointId: desired.id,
    endpoint: desired.body,
  }));
  return (await api.call<{ items: EndpointOutcome[] }>('POST', '/v1/endpoints/preview', { endpoints })).items;
}

/** Only the deployment knows its address policy, and whether a secret or a header's value differs. */
export async function endpointOutcomes(
  { api, terminal }: Session,
  merchants: readonly DesiredMerchant[],
): Promise<Map<DesiredEndpoint, EndpointOutcome>> {
  // A merchant's endpoints stay in one request, since its limits are on all of them. One too many shows the fault.
  const groups = merchants.map(({ id, endpoints = [] }) =>
    endpoints.slice(0, MAX_ENDPOINTS + 1).map((desired) => ({ merchantId: id, desired })),
  );
  const batches = chunks(
    groups.filter((group) => group.length > 0),
    {
      count: Infinity,
      bytes: PREVIEW_BYTES,
      // No endpoint weighs less than its share of a full request, so this keeps to the limit on their number too.
      bytesOf: (group) =>
        Math.max(Buffer.byteLength(stringifyPlain(group)), (group.length * PREVIEW_BYTES) / MAX_PREVIEWED_ENDPOINTS),
    },
  );
  const count = terminal.counter('Checked batch', batches.length);
  const preview = async (batch: typeof groups): Promise<[DesiredEndpoint, EndpointOutcome][]> => {
    const outcomes = await previewEndpoints(api, batch.flat());
    count();
    return batch.flat().map(({ desired }, at) => [desired, outcomes[at] as EndpointOutcome]);
  };
  return new Map((await pMap(batches, preview, { concurrency: CONCURRENCY })).flat());
}

export async function quotaFaults(api: ApiClient, { types = [], merchants = [] }: DesiredState): Promise<Fault[]> {
  const { maxRules, rules } = await api.call<Quota>('GET', '/v1/quota');
  const used = new Set(rules.map(busRuleId));
  const needs: [RuleInUse, Desired<object>, string][] = [];
  for (const desired of types)
    needs.push([{ kind: 'type', owner: desired.id, topic: desired.body.topic }, desired, 'topic']);
  for (const desired of merchants)
    if (desired.body.tier === 'key') needs.push([{ kind: 'account', owner: desired.id }, desired, 'tier']);
  const added = needs.filter(([rule]) => !used.has(busRuleId(rule)));
  const message =
    `each message type and key account takes an EventBridge rule, and the quota of ${maxRules} has no room for this ` +
    `one: ${used.size} are in use and the file adds ${added.length}`;
  const beyond = added.slice(Math.max(maxRules - used.size, 0));
  return beyond.map(([, desired, field]) => ({ line: desired.lineOf(field), field, message }));
}

/** The API takes any name, so a misspelled one would leave a merchant without its messages and nobody told. */
export function unknownTypeFaults({ types = [], merchants = [] }: DesiredState, deployed: Deployed): Fault[] {
  const known = [...deployed.types.keys(), ...types.map(({ id }) => id)];
  return merchants.flatMap(({ id: merchantId, endpoints = [] }) =>
    endpoints.flatMap(({ id, body, lineOf, knownToBeMissing }) => {
      const current = deployed.merchants.get(merchantId)?.endpoints?.find((endpoint) => endpoint.id === id);
      return unmatchedPatterns(body.messageTypes, known)
        .filter((name) => !current?.messageTypes.includes(name) && !knownToBeMissing?.includes(name))
        .map((name) => ({
          line: lineOf('messageTypes'),
          field: 'messageTypes',
          message: `there is no message type "${name}". Create it first, or pass --allow-unknown-types`,
        }));
    }),
  );
}
