import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { idempotent } from '../../../consumer/consumer.ts';
import { consumerOf, message } from '../support/fixtures.ts';

const LONG_MS = 60_000;
const SHORT_MS = 20;
const outlast = () => sleep(SHORT_MS * 2);

export function storeContract(backend) {
  describe('as an idempotency store', () => {
    let key = '';
    const claim = async (owner, ms = LONG_MS) => (await backend().store.claim(key, owner, ms)).status;
    const complete = async (owner, ms = LONG_MS) => (await backend().store.complete(key, owner, ms)).status;
    const release = (owner) => backend().store.release(key, owner);
    beforeEach(() => {
      key = randomUUID();
    });

    it('gives a key to one of twenty concurrent claimants', async () => {
      const answers = await Promise.all(Array.from({ length: 20 }, (_, index) => claim(`owner-${index}`)));
      expect(answers.sort()).toEqual([...Array(19).fill('busy'), 'claimed']);
    });

    it('tells a second claimant how long the lease still runs', async () => {
      await claim('a');
      const { retryAfterMs } = await backend().store.claim(key, 'b', 1);
      expect(retryAfterMs).toBeGreaterThan(LONG_MS / 2);
      expect(retryAfterMs).toBeLessThanOrEqual(LONG_MS);
    });

    it('answers done to everyone after completion, and a release does not undo it', async () => {
      await claim('a');
      expect(await complete('a', 30 * 86_400_000)).toBe('claimed');
      await release('a');
      expect([await claim('a'), await claim('b'), await complete('b')]).toEqual(['done', 'done', 'done']);
    });

    it('frees a key that its owner releases', async () => {
      await claim('a');
      await release('a');
      expect(await claim('b')).toBe('claimed');
    });

    it("hands over a crashed owner's key, which that owner can then not release, renew or complete", async () => {
      await claim('a', SHORT_MS);
      await outlast();
      expect(await claim('b')).toBe('claimed');
      await release('a');
      expect([await claim('a'), await complete('a'), await complete('b')]).toEqual(['busy', 'busy', 'claimed']);
    });

    it('lets a late owner complete when nobody took over', async () => {
      await claim('a', SHORT_MS);
      await outlast();
      expect([await complete('a'), await claim('b')]).toEqual(['claimed', 'done']);
    });

    it("renews the owner's lease", async () => {
      await claim('a', LONG_MS);
      expect(await claim('a', 10 * LONG_MS)).toBe('claimed');
      expect((await backend().store.claim(key, 'b', 1)).retryAfterMs).toBeGreaterThan(LONG_MS);
    });

    it('forgets a finished key when it expires', async () => {
      await claim('a');
      await complete('a', SHORT_MS);
      await outlast();
      expect(await claim('b')).toBe('claimed');
    });

    it('runs a handler until it has succeeded, and never after', async () => {
      const handler = vi.fn().mockRejectedValueOnce(new Error('down'));
      const consumer = consumerOf(handler, { mode: idempotent(backend().store) });
      const copy = message();
      const statuses = [];
      for (let attempt = 0; attempt < 3; attempt++) statuses.push((await consumer.handle(copy)).status);
      expect(statuses).toEqual(['failed', 'processed', 'duplicate']);
      expect(handler).toHaveBeenCalledTimes(2);
    });
  });
}
