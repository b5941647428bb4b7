import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Server } from '../aws/server.ts';

export interface Shop {
  readonly id: string;
  readonly name: string;
  readonly about: string;
  readonly tier: 'regular' | 'key';
  readonly phones: readonly string[];
  /** How it answers, this many seconds into the demo. */
  answer(seconds: number): { readonly status: number; readonly afterMs: number };
}

const CYCLE_SECONDS = 180;
const within = (seconds: number, from: number, to: number): boolean =>
  seconds % CYCLE_SECONDS >= from && seconds % CYCLE_SECONDS < to;
const about = (ms: number): number => ms * (0.6 + 0.8 * Math.random());

/** The phone numbers are from the range that is set aside for fiction. */
export const SHOPS: readonly Shop[] = [
  {
    id: 'healthy-grocer',
    name: 'Healthy Grocer',
    about: 'always answers at once',
    tier: 'regular',
    phones: [],
    answer: () => ({ status: 200, afterMs: about(30) }),
  },
  {
    id: 'big-market',
    name: 'Big Market',
    about: 'is a key account, with queues of its own',
    tier: 'key',
    phones: [],
    answer: () => ({ status: 200, afterMs: about(50) }),
  },
  {
    id: 'flaky-florist',
    name: 'Flaky Florist',
    about: 'fails one call in four',
    tier: 'regular',
    phones: [],
    answer: () => ({ status: Math.random() < 0.25 ? 500 : 200, afterMs: about(80) }),
  },
  {
    id: 'slow-bakery',
    name: 'Slow Bakery',
    about: 'takes two seconds to answer for a minute, then recovers',
    tier: 'regular',
    phones: [],
    answer: (seconds) => ({ status: 200, afterMs: within(seconds, 0, 60) ? 2000 : about(60) }),
  },
  {
    id: 'shaky-pharmacy',
    name: 'Shaky Pharmacy',
    about: 'goes down after 10 s, is sent an SMS, and comes back',
    tier: 'regular',
    phones: ['+12025550143'],
    answer: (seconds) => ({ status: within(seconds, 10, 40) ? 503 : 200, afterMs: about(40) }),
  },
];

/** One loopback server plays every demo merchant, each under its id. */
export async function startShops(): Promise<Server> {
  const startedAt = Date.now();
  const server = createServer((request, response) => {
    const shop = SHOPS.find(({ id }) => request.url === `/${id}`);
    const { status, afterMs } = shop?.answer((Date.now() - startedAt) / 1000) ?? { status: 404, afterMs: 0 };
    request.resume();
    setTimeout(
      () => response.writeHead(status).end(status === 200 ? 'ok' : 'The order service is not available.'),
      afterMs,
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
    },
  };
}
