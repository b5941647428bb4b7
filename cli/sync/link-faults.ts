import { exampleFaults } from '../../shared/api/example-faults.ts';
import type { FieldError } from '../../shared/api/problem.ts';
import { rolloutFaults } from '../../shared/api/rollout-faults.ts';
import type { Fault } from '../failure.ts';
import { type Deployed, typeBody } from './deployed.ts';
import type { Desired, DesiredState, DesiredType } from './desired-state.ts';
import { promotes } from './plan.ts';
import { differences } from './steps.ts';

/** What the API would refuse because of another entry: a partner, a rollout and its type, an example and its schema. */
export function linkFaults(desiredState: DesiredState, deployed: Deployed, prunes: boolean): Fault[] {
  const { types = [], merchants = [] } = desiredState;
  const known = merchantsAfter(desiredState, deployed, prunes);
  const partnerFaults = merchants.flatMap((merchant) =>
    located(
      merchant,
      merchant.body.partners.flatMap((id) => {
        const message =
          id === merchant.id
            ? 'a merchant cannot be its own partner'
            : !known.has(id) && `there is no merchant "${id}"`;
        return message ? { field: 'partners', message } : [];
      }),
    ),
  );
  return [...partnerFaults, ...types.flatMap((type) => typeFaults(type, deployed, known))];
}

/** Not faults, since a type may be set up before its merchants move in. */
export function audienceWarnings(desiredState: DesiredState, deployed: Deployed, prunes: boolean): string[] {
  const known = merchantsAfter(desiredState, deployed, prunes);
  return (desiredState.types ?? []).flatMap(({ id, body: { audience = [] }, lineOf }) => {
    // The merchants have been read only if the file names some.
    const isNew = String(audience) !== String(deployed.types.get(id)?.audience ?? []);
    const unknown = isNew ? audience.filter((merchantId) => !known.has(merchantId)) : [];
    const shown = `${unknown.slice(0, 10).join(', ')}${unknown.length > 10 ? ` and ${unknown.length - 10} more` : ''}`;
    return unknown.length > 0
      ? `Line ${lineOf('audience')}: no merchant has these ids in the audience of ${id}: ${shown}.`
      : [];
  });
}

function merchantsAfter({ merchants }: DesiredState, deployed: Deployed, prunes: boolean): Set<string> {
  return new Set([...(prunes && merchants ? [] : deployed.merchants.keys()), ...(merchants ?? []).map(({ id }) => id)]);
}

function typeFaults(type: DesiredType, deployed: Deployed, known: ReadonlySet<string>): Fault[] {
  const { id, body, rollout } = type;
  const current = deployed.types.get(id);
  const faults = located(type, exampleFaults(body));
  if (
    current?.rollout &&
    rollout !== null &&
    !promotes(type, current) &&
    differences(typeBody(current), body).length > 0
  ) {
    const message = 'the type cannot change while it has a rollout. Write rollout: null to end that';
    faults.push({ line: type.lineOf(), field: `message type ${id}`, message });
  }
  if (!rollout) return faults;
  const missing = rollout.body.merchants
    .filter((merchantId) => !known.has(merchantId) && !current?.rollout?.merchants.includes(merchantId))
    .map((merchantId) => ({ field: 'merchants', message: `there is no merchant "${merchantId}"` }));
  return [...faults, ...located(rollout, [...rolloutFaults(body, rollout.body.definition), ...missing])];
}

function located({ lineOf }: Desired<object>, errors: readonly FieldError[]): Fault[] {
  return errors.map((error) => ({ line: lineOf(error.field), ...error }));
}
