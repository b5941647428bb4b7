import { type IdempotencyStore, KEY_FORMAT, refusal, storeFrom } from './core/idempotency-store.ts';

interface IoRedis {
  call(command: string, ...args: string[]): Promise<unknown>;
}

interface NodeRedis {
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
}

/** A client or cluster of `redis` or `ioredis`. */
export type RedisClient = IoRedis | NodeRedis;

export interface RedisStoreOptions {
  /** @default 'bmq:' */
  readonly prefix?: string;
}

const DONE = `${KEY_FORMAT}:done`;
const heldBy = (owner: string) => `${KEY_FORMAT}:held:${owner}`;

const WRITE = `
local value = redis.call('GET', KEYS[1])
if value and value ~= ARGV[1] then return {value, redis.call('PTTL', KEYS[1])} end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return {}`;

const RELEASE = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

export function redisStore(client: RedisClient, { prefix = 'bmq:' }: RedisStoreOptions = {}): IdempotencyStore {
  const run = (script: string, key: string, ...args: string[]) =>
    'call' in client
      ? client.call('eval', script, '1', prefix + key, ...args)
      : client.eval(script, { keys: [prefix + key], arguments: args });

  return storeFrom(
    async ({ key, owner, done, lifeMs }) => {
      const reply = await run(WRITE, key, heldBy(owner), done ? DONE : heldBy(owner), String(lifeMs));
      const [value, remainingMs] = reply as unknown[];
      return value === undefined ? { status: 'claimed' } : refusal(String(value) === DONE, Number(remainingMs));
    },
    async (key, owner) => {
      await run(RELEASE, key, heldBy(owner));
    },
  );
}
