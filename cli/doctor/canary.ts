import { randomBytes } from 'node:crypto';
import { CANARY_TYPE, type Verdict } from '../../shared/api/doctor.ts';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import { SECOND_MS } from '../../shared/domain/time.ts';
import { backOffMs, Refusal, refusalOnly, type Session } from '../api-client.ts';
import { typePath } from '../sync/deployed.ts';

const PATH = typePath(CANARY_TYPE);

/**
 * A type turns active only once a canary has crossed the bus, its rule, its queue, the deliver function and the control
 * function. The topic is new each time, so that no earlier run's canary can count.
 */
export async function canary({ api, terminal, io: { clock } }: Session, waitSeconds: number): Promise<Verdict> {
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
  };
  const startedAt = clock.now();
  const goesOn = (): boolean => !interrupted && clock.now() < startedAt + waitSeconds * SECOND_MS;
  const topic = `${CANARY_TYPE}.${randomBytes(6).toString('hex')}`;

  process.once('SIGINT', interrupt);
  try {
    let type = await api.call<MessageTypeView>('PUT', PATH, { topic, description: 'A passing check of bmq itself' });
    for (let polls = 0; type.status === 'provisioning' && goesOn(); polls++) {
      terminal.progress('Waiting for the canary');
      await clock.sleep(backOffMs(Math.min(polls, 3)));
      type = await api.call('GET', PATH);
    }
    return verdictOn(type, ((clock.now() - startedAt) / SECOND_MS).toFixed(1));
  } catch (error) {
    const detail = `The canary could not be sent. ${refusalOnly(error).message}`;
    return { status: 'unknown', detail, advice: 'Put that right, and run bmq doctor again.' };
  } finally {
    process.off('SIGINT', interrupt);
    const answer = await api.call('DELETE', PATH).catch(refusalOnly);
    if (answer instanceof Refusal && answer.problem.status !== 404) terminal.say(`${CANARY_TYPE}: ${answer.message}`);
  }
}

function verdictOn({ status, reason }: MessageTypeView, seconds: string): Verdict {
  if (status === 'active') {
    return { status: 'ok', detail: `It crossed the bus, a rule, a queue and both workers in ${seconds} s.` };
  }
  if (status === 'draining') {
    return { status: 'unknown', detail: 'Another run of bmq doctor removed it.', advice: 'Run one at a time.' };
  }
  return {
    status: 'failed',
    detail: reason ? `Its queues or its rule could not be made: ${reason}` : `It has not arrived after ${seconds} s.`,
    advice:
      'Read the logs of the control and deliver functions, and check that their event source mappings are enabled ' +
      'and that Lambda is not throttling them.',
  };
}
