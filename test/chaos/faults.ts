import { AsyncLocalStorage } from 'node:async_hooks';
import { interceptCalls } from '../support/sdk-calls.ts';

/** The chance of each fault, per call. */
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
};

const BUS_AND_QUEUE_FAULTS = {
  targetDuplicateRate: 0.03,
  queueDuplicateRate: 0.03,
  reorderRate: 0.2,
  ruleDelayMs: 20_000,
  mappingSettleMs: 3000,
};

const named = (name) => Object.assign(new Error(`injected ${name}`), { name });

/** Sends only some of a batch's entries, and reports the others as AWS would. */
const PARTLY = {
  async SendMessageBatch(input, send, drop) {
    const failed = input.Entries.filter(drop);
    const Entries = input.Entries.filter((entry) => !failed.includes(entry));
    const output = Entries.length > 0 ? await send({ ...input, Entries }) : {};
    return {
      ...output,
      Failed: [
        ...(output.Failed ?? []),
        ...failed.map(({ Id }) => ({ Id, Code: 'InternalError', SenderFault: false })),
      ],
    };
  },
  async PutEvents(input, send, drop) {
    const Entries = input.Entries.filter(() => !drop());
    const taken = Entries.length > 0 ? (await send({ ...input, Entries })).Entries : [];
    return {
      Entries: input.Entries.map((entry) =>
        Entries.includes(entry) ? taken.shift() : { ErrorCode: 'InternalException' },
      ),
    };
  },
  async BatchWriteItem(input, send, drop) {
    const [[table, requests]] = Object.entries(input.RequestItems);
    const left = requests.slice(1).filter(drop);
    await send({ RequestItems: { [table]: requests.filter((request) => !left.includes(request)) } });
    return { UnprocessedItems: left.length > 0 ? { [table]: left } : {} };
  },
  async BatchGetItem(input, send, drop) {
    const [[table, request]] = Object.entries(input.RequestItems);
    const left = request.Keys.slice(1).filter(drop);
    const output = await send({
      RequestItems: { [table]: { ...request, Keys: request.Keys.filter((key) => !left.includes(key)) } },
    });
    return { ...output, UnprocessedKeys: left.length > 0 ? { [table]: { ...request, Keys: left } } : {} };
  },
};

/** The deliveries whose success a call records. */
function successesIn({ command, input }) {
  if (command !== 'BatchWriteItem') return [];
  return Object.values(input.RequestItems).flatMap((requests) =>
    requests.map(({ PutRequest }) => PutRequest?.Item.sk.S),
  );
}

/**
 * Faults for a sandbox. `unrecorded` counts, by delivery id, the successful calls that a fault kept from being recorded:
 * the only excuse for a duplicate.
 */
export function createFaults(random) {
  const invocations = new AsyncLocalStorage();
  const aws = { random };
  const struck = Object.fromEntries(Object.keys(RATES).map((fault) => [fault, 0]));
  const unrecorded = new Map();
  const earlierReads = new Map();
  let on = false;

  const strikes = (fault) => on && random() < RATES[fault] && ++struck[fault] > 0;

  /** Nothing that a dead worker goes on to do has any effect, and its batch is not acknowledged. */
  function mayDie(fault) {
    const invocation = invocations.getStore();
    if (invocation && !invocation.dead && strikes(fault)) Object.assign(invocation, { dead: true, faulted: true });
    if (invocation?.dead) throw named('Death');
  }

  async function around(call, realSend) {
    const invocation = invocations.getStore();
    const fail = (name) => {
      if (invocation) invocation.faulted = true;
      throw named(name);
    };
    const send = async (input = call.input) => {
      const output = await realSend(input);
      for (const id of successesIn({ ...call, input })) invocation?.sent.delete(id);
      return output;
    };

    mayDie('died before a call');
    if (strikes('throttled')) fail('ThrottlingException');
    if (strikes('succeeded, timed out and was repeated')) await send().catch(() => undefined);
    const partly = PARTLY[call.command] && strikes('partly failed batch');
    let output = await (partly ? PARTLY[call.command](call.input, send, () => random() < 0.4) : send());
    if (call.input.IndexName) {
      const query = JSON.stringify(call.input);
      const earlier = earlierReads.get(query) ?? { ...output, Items: output.Items.filter(() => random() < 0.5) };
      earlierReads.set(query, output);
      if (strikes('stale index read')) output = earlier;
    }
    if (strikes('succeeded but timed out')) fail('TimeoutError');
    mayDie('died after a call');
    return output;
  }

  const instrument = {
    clients: (_, clients) => interceptCalls(clients, around),
    handler: (_, handle) => async (event, context) => {
      const invocation = { dead: false, faulted: false, sent: new Set() };
      const response = await invocations.run(invocation, () => handle(event, context));
      if (invocation.faulted) for (const id of invocation.sent) unrecorded.set(id, (unrecorded.get(id) ?? 0) + 1);
      if (invocation.dead) throw named('Death');
      return response;
    },
    sender: (sender) => ({
      async call(endpoint, delivery, ...rest) {
        mayDie('died before a merchant call');
        const result = await sender.call(endpoint, delivery, ...rest);
        if (!result.failure) invocations.getStore().sent.add(delivery.id);
        mayDie('died after a merchant call');
        return result;
      },
    }),
  };

  return {
    aws,
    instrument,
    struck,
    unrecorded,
    turn(state) {
      on = state === 'on';
      for (const [name, value] of Object.entries(BUS_AND_QUEUE_FAULTS)) aws[name] = on ? value : undefined;
    },
  };
}
