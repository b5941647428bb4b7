import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { exactlyOnce, mergeUpdate, versionGuard } from '../../../consumer/consumer.ts';
import { contentsOf } from '../support/backends.ts';
import { consumerOf, gate, message } from '../support/fixtures.ts';
import { addOne } from './rows.ts';

/** A consumer that counts its messages in one row, and calls `after` before the commit. */
function counting(backend, { after = () => {}, ...modeOptions } = {}) {
  const { store, row } = backend();
  const id = randomUUID();
  const handler = async (_message, tx) => {
    await mergeUpdate(row(id, tx), addOne);
    await after(tx);
  };
  const consumer = consumerOf(handler, { mode: exactlyOnce(store, modeOptions), localRetries: 8 });
  return {
    send: async (copy) => (await consumer.handle(copy)).status,
    total: async () => (await contentsOf(row(id)))?.total,
  };
}

export function transactionContract(backend) {
  describe('with transactional dedup', () => {
    it('commits the write once for a message that arrives twice', async () => {
      const { send, total } = counting(backend);
      const copy = message();
      expect([await send(copy), await send(copy), await total()]).toEqual(['processed', 'duplicate', 1]);
    });

    it('keeps neither the key nor the write when the handler fails', async () => {
      let failures = 1;
      const { send, total } = counting(backend, { after: () => failures-- > 0 && Promise.reject(new Error('no')) });
      const copy = message();
      expect([await send(copy), await total()]).toEqual(['failed', undefined]);
      expect([await send(copy), await total()]).toEqual(['processed', 1]);
    });

    it('counts each of five messages once when three copies of each race', async () => {
      const { send, total } = counting(backend);
      const messages = Array.from({ length: 5 }, () => message());
      const statuses = await Promise.all([...messages, ...messages, ...messages].map(send));
      expect(statuses.filter((status) => status === 'processed')).toHaveLength(5);
      expect(statuses).not.toContain('failed');
      expect(await total()).toBe(5);
    });

    it('does not use up the key of a message that meets a gap', async () => {
      const { store, row } = backend();
      const id = randomUUID();
      const consumer = consumerOf(({ data }, tx) => versionGuard().apply(row(id, tx), data, addOne), {
        mode: exactlyOnce(store),
        localRetries: 0,
      });
      const [first, second] = [message(1), message(2)];
      const statuses = [];
      for (const copy of [second, first, second]) statuses.push((await consumer.handle(copy)).status);
      expect(statuses).toEqual(['later', 'processed', 'processed']);
      expect((await contentsOf(row(id))).total).toBe(2);
    });

    it('forgets a key when it expires', async () => {
      const { send, total } = counting(backend, { ttlMs: 20 });
      const copy = message();
      await send(copy);
      await sleep(40);
      expect([await send(copy), await total()]).toEqual(['processed', 2]);
    });

    it('refuses a write that comes after the transaction', async () => {
      const kept = [];
      await counting(backend, { after: (tx) => kept.push(tx) }).send(message());
      await expect(mergeUpdate(backend().row(randomUUID(), kept[0]), addOne)).rejects.toThrow('already ended');
    });
  });
}

/** Needs a database with more than one connection. */
export function concurrentTransactionContract(backend) {
  it('tells a duplicate to come back while the first copy has not committed', async () => {
    const [entered, finish] = [gate(), gate()];
    const after = () => {
      entered.open();
      return finish.opened;
    };
    const { send, total } = counting(backend, { after });
    const copy = message();
    const first = send(copy);
    await entered.opened;
    expect([await send(copy), await total()]).toEqual(['later', undefined]);
    finish.open();
    expect([await first, await send(copy), await total()]).toEqual(['processed', 'duplicate', 1]);
  });
}
