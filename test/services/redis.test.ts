import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { idempotent } from '../../consumer/consumer.ts';
import { redisStore } from '../../consumer/redis.ts';
import { storeContract } from '../consumer/contracts/store.ts';
import { consumerOf, message } from '../consumer/support/fixtures.ts';
import { startRedis } from './support/servers.ts';

describe.each([
  ['redis', (url) => createClient({ url }).connect(), (client) => client.destroy()],
  ['ioredis', (url) => new Redis(url), (client) => client.disconnect()],
])('Redis, through the package %s', (_name, connect, disconnect) => {
  const live = {};
  beforeAll(async () => {
    live.server = await startRedis();
    const client = (await connect(live.server.url)).on('error', () => {});
    live.store = redisStore(client);
    return () => {
      disconnect(client);
      return live.server.stop();
    };
  });

  storeContract(() => live);

  it('runs no handler while the server is down', async () => {
    await live.server.stop();
    const handler = vi.fn();
    const consumer = consumerOf(handler, { mode: idempotent(live.store, { storeTimeoutMs: 200 }) });
    expect(await consumer.handle(message())).toEqual({ status: 'failed' });
    expect(handler).not.toHaveBeenCalled();
  });
});
