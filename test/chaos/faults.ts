import { AsyncLocalStorage } from 'node:async_hooks';
import { interceptCalls } from '../support/sdk-calls.ts';
import { createClaimLedger } from './claim-ledger.ts';
import { PARTLY } from './partial-batches.ts';
import { createQueueLedger } from './queue-ledger.ts';

/** The chance of each fault, per call. For a lost message it is per message. */
const RATES = {
  'died before a call': 0.004,
  'died after a call': 0.004,
  'died before a merchant call': 0.004,
  'died after a merchant call': 0.004,
  throttled: 0.01,
  'succeeded but timed out': 0.005,
  'succeeded, timed out and was repeated': 0.01,
  'partly failed batch': 0.1,
  'stale index read': 0.2,
  'lost message': 0.03,
};

const BUS_AND_QUEUE_FAULTS = {
  targetDuplicateRate: 0.03,
  queueDuplicateRate: 0.03,
  reorderRate: 0.2,
  ruleDelayMs: 5000,
  ruleSpreadMs: 20_000,
  newQueueMs: 2000,
  countLagMs: 60_000,
  mappingSettleMs: 3000,
};

const named = (name) => Object.assign(new Error(`injected ${name}`), { name });

/** Faults for a sandbox, with ledgers of what they did to each claim and each queue message. */
export function createFaults(random, now) {
  const invocations = new AsyncLocalStorage();
  const aws = { random };
  const struck = Object.fromEntries(Object.keys(RATES).map((fault) => [fault, 0]));
  const earlierReads = new Map();
  let on = false;

  const strikes = (fault) => on && random() < RATES[fault] && ++struck[fault] > 0;
  const claims = createClaimLedger();
  const queues = createQueueLedger(now, () => strikes('lost message'));

  const QUEUE_CALLS = {
    SendMessageBatch: queues.send,
    ReceiveMessage: (input, send) => queues.receiveMore(input, send, invocations.getStore().taken),
    DeleteMessageBatch: queues.delete,
  };

  /** Nothing that a dead worker goes on to do has any effect, and its batch is not acknowledged. */
  function mayDie(fault) {
    const invocation = invocations.getStore();
    if (invocation && !invocation.dead && strikes(fault)) invocation.dead = true;
    if (invocation?.dead) throw named('Death');
  }

  async function around(call, realSend) {
    const held = invocations.getStore()?.claims;
    const fail = (name) => {
      held?.struck(call.input);
      throw named(name);
    };
    const send = async (input = call.input) => {
      const sent = QUEUE_CALLS[call.command]?.(input, realSend) ?? realSend(input);
      const output = await sent.catch((error) => {
        // On a busy machine a call can really time out, and may have been carried out all the same.
        if (error.name === 'TimeoutError') held?.timedOut(call.command, input);
        throw error;
      });
      held?.succeeded(call.command, input);
      return output;
    };
    const drop = (entry) => {
      if (random() >= 0.4) return false;
      held?.struck(entry);
      return true;
    };

    mayDie('died before a call');
    if (strikes('throttled')) fail('ThrottlingException');
    if (strikes('succeeded, timed out and was repeated')) await send().catch(() => undefined);
    const partly = PARTLY[call.command] && strikes('partly failed batch');
    let output = await (partly ? PARTLY[call.command](call.input, send, drop) : send());
    if (on && call.input.IndexName) {
      const query = JSON.stringify(call.input);
      const earlier = earlierReads.get(query) ?? { ...output, Items: output.Items.filter(() => random() < 0.5) };
      earlierReads.set(query, output);
      if (strikes('stale index read')) output = earlier;
    }
    if (strikes('succeeded but timed out')) fail('TimeoutError');
    mayDie('died after a call');
    return output;
  }

  async function callMerchant(call) {
    mayDie('died before a merchant call');
    const result = await call();
    mayDie('died after a merchant call');
    return result;
  }

  const instrument = {
    clients: (_, clients) => interceptCalls(clients, around),
    handler: (_, handle) => (event, context) =>
      queues.receive(event.Records, async (taken) => {
        const invocation = { dead: false, claims: claims.open(), taken };
        const response = await invocations
          .run(invocation, () => handle(event, context))
          .finally(() => invocation.claims.close(invocation.dead));
        if (invocation.dead) throw named('Death');
        return response;
      }),
    sender: (sender) => ({
      call: (endpoint, delivery, ...rest) =>
        callMerchant(async () => {
          const result = await sender.call(endpoint, delivery, ...rest);
          if (!result.failure)
            for (const { id } of delivery.items ?? [delivery]) invocations.getStore().claims.arrived(id);
          return result;
        }),
      ping: (...args) => callMerchant(() => sender.ping(...args)),
    }),
  };

  return {
    aws,
    instrument,
    struck,
    claims,
    queues,
    turn(state) {
      on = state === 'on';
      for (const [name, value] of Object.entries(BUS_AND_QUEUE_FAULTS)) aws[name] = on ? value : undefined;
    },
  };
}
