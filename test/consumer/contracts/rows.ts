import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import {
  mergeUpdate,
  NeedRetry,
  OrderingGap,
  stateGuard,
  timestampGuard,
  versionGuard,
} from '../../../consumer/consumer.ts';
import { contentsOf } from '../support/backends.ts';
import { consumerOf, message } from '../support/fixtures.ts';

const lifecycle = stateGuard({
  initial: 'created',
  transitions: { created: ['paid', 'cancelled'], paid: ['shipped', 'cancelled'] },
});

export const addOne = (current) => ({ ...current, total: (current?.total ?? 0) + 1 });

export function rowContract(backend) {
  const newRow = () => backend().row(randomUUID());

  /** Each step is a position and its answer; the row must end with the values of the last one applied. */
  async function play(guard, steps) {
    const row = newRow();
    const answers = [];
    for (const [total, [position]] of steps.entries()) answers.push(await guard.tryApply(row, position, { total }));
    expect(answers).toEqual(steps.map(([, answer]) => answer));
    expect((await contentsOf(row)).total).toBe(answers.lastIndexOf('applied'));
  }

  describe('under ordering guards', () => {
    it('applies versions one after the other', () =>
      play(versionGuard(), [
        [2, 'gap'],
        [1, 'applied'],
        [1, 'duplicate'],
        [3, 'gap'],
        ['2', 'applied'],
        [1, 'stale'],
      ]));

    it('follows old and new versions, however long', () =>
      play(versionGuard(), [
        [{ from: null, to: '9007199254740992' }, 'applied'],
        [{ from: '9007199254740993', to: '9007199254740999' }, 'gap'],
        [{ from: '9007199254740992', to: '9007199254740993' }, 'applied'],
        [{ from: '9007199254740992', to: '9007199254740993' }, 'duplicate'],
        [{ from: '9007199254740992', to: '9007199254740995' }, 'stale'],
      ]));

    it('keeps the newest timestamp, to the microsecond and across zones', () =>
      play(timestampGuard(), [
        [new Date('2026-03-01T00:00:00Z'), 'applied'],
        ['2026-03-01 08:00:00+08:00', 'duplicate'],
        ['2026-03-01T07:59:59+0800', 'stale'],
        ['2026-03-01T00:00:00.000002Z', 'applied'],
        ['2026-03-01T00:00:00.000001Z', 'stale'],
        ['2026-03-01T00:00:00.000003Z', 'applied'],
      ]));

    it('keeps the newest epoch time', () =>
      play(timestampGuard({ column: 'epoch' }), [
        [1_772_323_200_000, 'applied'],
        [999, 'stale'],
        ['1772323200000', 'duplicate'],
        [1_772_323_200_001, 'applied'],
      ]));

    it('follows a state machine', () =>
      play(lifecycle, [
        ['paid', 'gap'],
        ['created', 'applied'],
        ['shipped', 'gap'],
        ['paid', 'applied'],
        ['paid', 'duplicate'],
        ['created', 'stale'],
        ['cancelled', 'applied'],
        ['shipped', 'stale'],
      ]));

    it('throws on a gap and writes nothing', async () => {
      const row = newRow();
      await expect(versionGuard().apply(row, 2, { total: 1 })).rejects.toBeInstanceOf(OrderingGap);
      expect(await contentsOf(row)).toBeUndefined();
    });

    it('applies one of several concurrent copies, when creating and when updating', async () => {
      const row = newRow();
      for (const version of [1, 2]) {
        const answers = await Promise.all(Array.from({ length: 5 }, () => versionGuard().apply(row, version, addOne)));
        expect(answers.sort()).toEqual(['applied', ...Array(4).fill('duplicate')]);
      }
      expect((await contentsOf(row)).total).toBe(2);
    });

    it('takes over a row whose guarded column is still empty', async () => {
      const row = newRow();
      await lifecycle.apply(row, 'created', { total: 7 });
      expect(await versionGuard().apply(row, 1)).toBe('applied');
      expect(await contentsOf(row)).toMatchObject({ status: 'created', total: 7 });
    });
  });

  describe('under optimistic locking', () => {
    it('refuses a merge that another writer overtook', async () => {
      const row = newRow();
      const overtaken = mergeUpdate(row, async () => {
        await mergeUpdate(row, addOne);
        return { total: 99 };
      });
      await expect(overtaken).rejects.toBeInstanceOf(NeedRetry);
      expect(await contentsOf(row)).toMatchObject({ total: 1, revision: 1 });
    });

    it('loses none of eight concurrent merges', async () => {
      const row = newRow();
      const consumer = consumerOf(() => mergeUpdate(row, addOne), { localRetries: 8 });
      await Promise.all(Array.from({ length: 8 }, () => consumer.handle(message())));
      expect(await contentsOf(row)).toMatchObject({ total: 8, revision: 8 });
    });
  });
}
