import { setTimeout as sleep } from 'node:timers/promises';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { NeedRetry, OrderingGap, PermanentError } from './errors.ts';
import type { Claim } from './idempotency-store.ts';
import { requireIntegers } from './limits.ts';
import { digest, type Incoming, type KeyField, keyFieldTexts, type Message, validate } from './message.ts';
import { atLeastOnce, type Mode } from './modes.ts';

export type Outcome =
  | { readonly status: 'processed' | 'duplicate' }
  | { readonly status: 'later'; readonly reason: string; readonly retryAfterMs?: number | undefined }
  | { readonly status: 'rejected'; readonly reason: string }
  | { readonly status: 'failed' };

/** Returning acknowledges the message; throwing does not. */
export type Handler<Data, Tx = undefined> = (message: Message<Data>, tx: Tx) => unknown;

export interface HandlerOptions<Data, Tx> {
  readonly schema: StandardSchemaV1<unknown, Data>;
  /** @default atLeastOnce() */
  readonly mode?: Mode<Tx>;
  /** The fields that make two messages of this type the same. @default the message's id */
  readonly key?: (data: Data) => KeyField | readonly KeyField[];
  /** How often `NeedRetry` runs the handler again before the sender is asked. @default 3 */
  readonly localRetries?: number;
}

export type MessageRef = Partial<Pick<Incoming, 'id' | 'type'>>;

export interface ConsumerOptions {
  /** Part of every key, so that services can share a store. Renaming a consumer forgets what it has handled. */
  readonly name: string;
  /** Told of failures and rejections. @default console.error */
  readonly onError?: (error: unknown, message: MessageRef) => void;
  /** @default Date.now */
  readonly now?: () => number;
}

export interface Consumer {
  on<Data, Tx = undefined>(
    type: string,
    options: HandlerOptions<Data, Tx>,
    handler: NoInfer<Handler<Data, Tx>>,
  ): Consumer;
  /** What a source calls for each message. Never rejects. */
  handle(message: Incoming): Promise<Outcome>;
  /** Reports an error and says what it means for the message. */
  settleError(error: unknown, message?: MessageRef): Outcome;
  now(): number;
}

const MAX_LOCAL_RETRIES = 100;
const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 250;

async function retryLocally(retries: number, attempt: () => Promise<Claim>): Promise<Claim> {
  for (let retry = 0; ; retry++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof NeedRetry) || retry === retries) throw error;
    }
    await sleep(Math.random() * Math.min(FIRST_BACKOFF_MS * 2 ** retry, MAX_BACKOFF_MS));
  }
}

function outcomeOf(claim: Claim): Outcome {
  if (claim.status !== 'busy') return { status: claim.status === 'done' ? 'duplicate' : 'processed' };
  return { status: 'later', reason: 'Another copy of this message is being handled', retryAfterMs: claim.retryAfterMs };
}

function logError(error: unknown, { type, id }: MessageRef): void {
  console.error('bmq consumer: %j', { type, id }, error);
}

export function createConsumer({ name, onError = logError, now = Date.now }: ConsumerOptions): Consumer {
  if (!name) throw new TypeError('A consumer needs a name, which keeps its keys apart from those of other services');
  const routes = new Map<string, (incoming: Incoming) => Promise<Claim>>();

  function report(error: unknown, { id, type }: MessageRef): void {
    // A broken hook must not change what the sender is told.
    (async () => onError(error, { id, type }))().catch(() => logError(error, { id, type }));
  }

  const consumer: Consumer = {
    now,

    on<Data, Tx>(type: string, options: HandlerOptions<Data, Tx>, handler: Handler<Data, Tx>) {
      const { schema, mode = atLeastOnce() as Mode<Tx>, localRetries = 3 } = options;
      requireIntegers({ localRetries }, 0, MAX_LOCAL_RETRIES);
      if (routes.has(type)) throw new Error(`The type ${type} already has a handler`);
      if (options.key && !options.mode)
        throw new TypeError(`The key of ${type} needs a mode, such as idempotent(store)`);
      routes.set(type, async (incoming) => {
        const data = await validate(schema, incoming.data);
        const identity = options.key ? ['fields', ...keyFieldTexts(options.key(data))] : ['id', incoming.id];
        const scope = incoming.isDirect ? undefined : incoming.merchantId;
        const key = digest([name, type, scope ?? '', ...identity]);
        const work = async (tx: Tx) => {
          const answer = await handler({ ...incoming, data, key }, tx);
          if (answer === 'gap') throw new OrderingGap('An earlier update has not arrived yet');
        };
        return retryLocally(localRetries, () => mode(key, work, (error) => report(error, incoming)));
      });
      return consumer;
    },

    async handle(incoming) {
      try {
        const route = routes.get(incoming.type);
        if (!route) throw new PermanentError(`No handler for the type ${JSON.stringify(incoming.type)}`);
        return outcomeOf(await route(incoming));
      } catch (error) {
        return consumer.settleError(error, incoming);
      }
    },

    settleError(error, message = {}) {
      if (error instanceof NeedRetry)
        return { status: 'later', reason: error.message, retryAfterMs: error.waitMs(now()) };
      report(error, message);
      return error instanceof PermanentError ? { status: 'rejected', reason: error.message } : { status: 'failed' };
    },
  };
  return consumer;
}
