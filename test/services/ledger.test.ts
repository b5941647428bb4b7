import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Pool } from 'pg';
import { request } from 'undici';
import { beforeAll, describe, expect, it } from 'vitest';
import { postgresStore } from '../../consumer/postgres.ts';
import { SECRET, standardPost } from '../consumer/support/requests.ts';
import { startPostgres } from './support/servers.ts';

const MESSAGES = 10_000;
const ACCOUNTS = 200;
const SENDERS = 16;
const MAX_ATTEMPTS = 200;
const CRASH_POINTS = ['after the claim', 'between the writes', 'before the commit', 'before the reply'];

const numbers = fc.sample(fc.noBias(fc.nat()), 7 * MESSAGES);
const random = (below) => numbers.pop() % below;

const transfers = Array.from({ length: MESSAGES }, (_, index) => {
  const from = random(ACCOUNTS);
  return { id: `t${index}`, from, to: (from + 1 + random(ACCOUNTS - 1)) % ACCOUNTS, cents: 1 + random(100_000) };
});

const expectedBalances = Array(ACCOUNTS).fill(0);
for (const { from, to, cents } of transfers) {
  expectedBalances[from] -= cents;
  expectedBalances[to] += cents;
}

// Half of the duplicates follow their original directly, so that the two processes race for them.
const copies = transfers
  .flatMap((transfer, index) => {
    const place = random(2 ** 30);
    const places = index % 3 ? [place] : [place, index % 2 ? place : random(2 ** 30)];
    return places.map((one) => ({ transfer, place: one }));
  })
  .sort((a, b) => a.place - b.place);

// Each process dies twice at each point, all within its first 2,400 messages.
const crashPlans = [0, 1].map(() =>
  [...CRASH_POINTS, ...CRASH_POINTS].map((point) => ({ point, visit: 100 + random(200) })),
);

/** Keeps one consumer process running, with the next crash of its plan. */
function supervise(settings, plan) {
  const slot = { kills: 0 };
  function start() {
    const args = [JSON.stringify({ ...settings, crash: plan[slot.kills] })];
    const child = fork(new URL('support/ledger-consumer.ts', import.meta.url), args, { execArgv: ['--import', 'tsx'] });
    const exited = once(child, 'exit');
    const died = exited.then(() => Promise.reject(new Error('The consumer process ended before it listened')));
    slot.port = Promise.race([once(child, 'message').then(([port]) => port), died]);
    slot.stop = () => child.kill() && exited;
    child.on('exit', (_code, signal) => {
      if (signal !== 'SIGKILL') return;
      slot.kills++;
      start();
    });
  }
  start();
  return slot;
}

/** Like any at-least-once sender, tries until it sees a success. */
async function deliver({ id, ...data }, slots, turn) {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const url = `http://127.0.0.1:${await slots[(turn + attempt) % slots.length].port}`;
    const reply = await request(url, standardPost(JSON.stringify(data), { id, type: 'transfer' })).catch(() => {});
    await reply?.body.dump();
    if (reply?.statusCode === 200) return;
    await sleep(10);
  }
  throw new Error(`${id} was never acknowledged`);
}

describe('10,000 transfers, shuffled and a third of them duplicated, to two processes that are killed', () => {
  const live = {};
  beforeAll(async () => {
    const { url, stop } = await startPostgres();
    Object.assign(live, { url, pool: new Pool({ connectionString: url }).on('error', () => {}) });
    await postgresStore(live.pool).createTable();
    await live.pool.query('CREATE TABLE accounts (id int PRIMARY KEY, cents int NOT NULL)');
    return () => live.pool.end().finally(stop);
  });

  async function wrongBalances(checked) {
    await live.pool.query(`TRUNCATE accounts; INSERT INTO accounts SELECT generate_series(0, ${ACCOUNTS - 1}), 0`);
    const slots = crashPlans.map((plan) => supervise({ url: live.url, secret: SECRET, checked }, plan));
    const queue = copies.entries();
    async function send() {
      for (const [turn, { transfer }] of queue) await deliver(transfer, slots, turn);
    }
    try {
      await Promise.all(Array.from({ length: SENDERS }, send));
    } finally {
      await Promise.all(slots.map((slot) => slot.stop()));
    }
    expect(slots.map(({ kills }) => kills)).toEqual(crashPlans.map((plan) => plan.length));
    const { rows } = await live.pool.query('SELECT id, cents FROM accounts');
    expect(rows).toHaveLength(ACCOUNTS);
    return rows.filter(({ id, cents }) => cents !== expectedBalances[id]);
  }

  it('leave every balance exact with transactional dedup', async () => {
    expect(await wrongBalances(true)).toEqual([]);
  });

  it('leave most balances wrong without it', async () => {
    expect((await wrongBalances(false)).length).toBeGreaterThan(ACCOUNTS / 2);
  });
});
