import pMap from 'p-map';
import type { EndpointSecret } from '../../shared/api/endpoints.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';
import { backOffMs, CONCURRENCY, Refusal, refusalOnly, type Session } from '../api-client.ts';
import { badInput, counted, type Fault } from '../failure.ts';
import { type Deployed, endpointPath, readTypes } from './deployed.ts';
import type { DesiredEndpoint, DesiredState, DesiredType } from './desired-state.ts';
import { audienceWarnings, linkFaults } from './link-faults.ts';
import { deletionsFor, rolloutStepsFor, writesFor } from './plan.ts';
import { endpointOutcomes, quotaFaults, unknownTypeFaults } from './preflight.ts';
import { inertCell, SecretsFile } from './secrets-file.ts';
import { nameOf, type Step, summaryOf } from './steps.ts';
import { Writer } from './writer.ts';

export interface SyncOptions {
  readonly dryRun?: boolean;
  readonly prune?: boolean;
  readonly secretsOut?: string;
  readonly allowUnknownTypes?: boolean;
  /** Seconds. */
  readonly wait?: number;
}

/** A file as far as it could be read, and the deployment to compare it with. */
export interface Reading {
  readonly desiredState: DesiredState;
  readonly faults: readonly Fault[];
  readonly deployed: Deployed;
}

export interface Synced {
  readonly value: object;
  readonly lines: readonly string[];
  readonly failed: boolean;
}

/** Makes the deployment match a file, unless anything in the file is wrong. */
export async function sync(session: Session, reading: Reading, options: SyncOptions): Promise<Synced> {
  const steps = await plan(session, reading, options);
  const { done, faults } = options.dryRun
    ? { done: new Set(steps), faults: [] }
    : await carryOut(session, steps, reading.desiredState, options);
  for (const fault of faults) session.terminal.fault(fault);
  const made = steps.filter((step) => done.has(step));
  const { value, lines } = summaryOf(made, options.dryRun === true);
  return { value: { ...value, errors: faults }, lines, failed: faults.length > 0 };
}

export function endpointsOf({ merchants = [] }: DesiredState): { merchantId: string; desired: DesiredEndpoint }[] {
  return merchants.flatMap(({ id, endpoints = [] }) => endpoints.map((desired) => ({ merchantId: id, desired })));
}

async function plan(
  session: Session,
  { desiredState, faults, deployed }: Reading,
  options: SyncOptions,
): Promise<Step[]> {
  const outcomes = await endpointOutcomes(session, desiredState.merchants ?? []);
  const deletions = options.prune ? deletionsFor(desiredState, deployed) : [];
  const unknownTypes = options.allowUnknownTypes ? [] : unknownTypeFaults(desiredState, deployed);
  // Merchants may move in before any type does, and then there is nothing to check a name against.
  const hasTypes = deployed.types.size > 0 || Boolean(desiredState.types?.length);
  const all = [
    ...faults,
    ...[...outcomes].flatMap(([desired, { errors }]) =>
      errors.map((each) => ({ line: desired.lineOf(each.field), ...each })),
    ),
    ...(hasTypes ? unknownTypes : []),
    // An entry that could not be read would look as if it were missing.
    ...(faults.length > 0 ? [] : linkFaults(desiredState, deployed, options.prune === true)),
    ...(await quotaFaults(session.api, desiredState)),
    ...deletions
      .filter(({ kind, id }) => kind === 'messageType' && deployed.types.get(id)?.pausedAt)
      .map((step) => ({ field: nameOf(step), message: 'it is paused, so it cannot be pruned. Resume it first' })),
  ];
  if (all.length > 0) throw badInput(all);
  if (unknownTypes.length > 0) session.terminal.say('There are no message types yet, so no type name was checked.');
  for (const warning of audienceWarnings(desiredState, deployed, options.prune === true)) session.terminal.say(warning);
  return [...writesFor(desiredState, deployed, outcomes), ...rolloutStepsFor(desiredState, deployed), ...deletions];
}

async function carryOut(
  session: Session,
  steps: Step[],
  desiredState: DesiredState,
  options: SyncOptions,
): Promise<Writer> {
  const secrets = options.secretsOut === undefined ? undefined : new SecretsFile(options.secretsOut);
  const writer = new Writer(session, steps.length);
  const writes = (...kinds: Step['kind'][]): Step[] =>
    steps.filter(({ desired, kind }) => desired && kinds.includes(kind));
  await writer.write(writes('settings'));
  await writer.write(steps.filter(({ desired, kind }) => !desired && kind === 'rollout'));
  await writer.write(writes('messageType'));
  await writer.writePartnersFirst(writes('merchant', 'endpoint'));
  await writer.write(writes('rollout'));
  if (secrets) await saveSecrets(session, desiredState, writer, secrets);
  else if (writer.newSecrets.size > 0) {
    const count = counted(writer.newSecrets.size, 'new signing secret');
    session.terminal.say(`${count} not shown. To save them, run this again with --secrets-out FILE.`);
  }
  if (desiredState.types && options.wait)
    writer.faults.push(...(await untilActive(session, desiredState.types, options.wait)));
  // What goes may be what the failed part was to replace.
  if (writer.faults.length === 0)
    await writer.write(steps.filter(({ desired, kind }) => !desired && kind !== 'rollout'));
  else if (options.prune) session.terminal.say('Nothing was pruned, because of the errors.');
  return writer;
}

/** Also those that this run did not create, so that it makes up for an earlier run that was cut short. */
async function saveSecrets({ api, terminal }: Session, desiredState: DesiredState, writer: Writer, file: SecretsFile) {
  const endpoints = endpointsOf(desiredState).filter(({ desired }) => hasOwnSecret(desired.body));
  const count = terminal.counter('Saved secret', endpoints.length);
  const save = async ({ merchantId, desired }: (typeof endpoints)[number]): Promise<void> => {
    const secret = writer.newSecrets.get(desired);
    const path = `${endpointPath(merchantId, desired.id)}/secret`;
    const answer = secret ? { secret } : await api.call<EndpointSecret>('GET', path).catch(refusalOnly);
    if (answer instanceof Refusal)
      writer.faults.push({ line: desired.lineOf(), field: 'secret', message: answer.message });
    // A secret that the user chose may hold what a cell cannot, and the user has it anyway.
    else if (inertCell(answer.secret) === answer.secret)
      file.save(merchantId, desired.id, desired.body.url ?? '', answer.secret);
    count();
  };
  await pMap(endpoints, save, { concurrency: CONCURRENCY });
}

/** Whether bmq may have made a secret that the receiver needs. */
function hasOwnSecret({ profile, signature, secret }: DesiredEndpoint['body']): boolean {
  return profile === 'standard' || (signature !== undefined && secret === undefined);
}

async function untilActive({ api, terminal, io }: Session, desiredState: readonly DesiredType[], seconds: number) {
  const deadline = io.clock.now() + seconds * SECOND_MS;
  for (let polls = 0; ; polls++) {
    const types = await readTypes(api);
    const having = (status: string): DesiredType[] => desiredState.filter(({ id }) => types.get(id)?.status === status);
    const waiting = having('provisioning');
    if (waiting.length === 0 || io.clock.now() >= deadline) {
      return [...having('failed'), ...waiting].map(({ id, lineOf }): Fault => {
        const reason = types.get(id)?.reason ?? `it is still provisioning after ${seconds} s. Try bmq doctor`;
        return { line: lineOf(), field: `message type ${id}`, message: reason };
      });
    }
    terminal.progress(`Waiting for ${counted(waiting.length, 'message type')} to turn active`);
    await io.clock.sleep(backOffMs(Math.min(polls, 3)));
  }
}
