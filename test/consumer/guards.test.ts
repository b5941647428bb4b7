import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NeedRetry, PermanentError, stateGuard, timestampGuard, versionGuard } from '../../consumer/consumer.ts';

/** A row that lists the positions written to it. */
function recordingRow(...written) {
  const read = async (column) => ({
    position: written.at(-1)?.toString(),
    write: async (values) => written.push(values[column]) > 0,
  });
  return { written, read };
}

/** Delivers in the order given, and delivers each gap again at the end. */
async function deliver(guard, positions) {
  const row = recordingRow();
  const queue = [...positions];
  for (const position of queue) if ((await guard.tryApply(row, position)) === 'gap') queue.push(position);
  return row.written.map(Number);
}

const STEPS = [1, 2, 3, 4, 5, 6];
const shuffledTwice = fc.shuffledSubarray([...STEPS, ...STEPS], { minLength: 12 });
const chain = stateGuard({ initial: 1, transitions: { 1: [2], 2: [3], 3: [4], 4: [5], 5: [6] } });

describe('Whatever the order and the duplicates', () => {
  it.each([
    ['versions', versionGuard()],
    ['states', chain],
  ])('%s are each applied once, in order', (_name, guard) =>
    fc.assert(fc.asyncProperty(shuffledTwice, async (order) => String(await deliver(guard, order)) === String(STEPS))),
  );

  it('timestamps only move forward, and end at the newest', () =>
    fc.assert(
      fc.asyncProperty(shuffledTwice, async (order) => {
        const written = await deliver(timestampGuard(), order);
        expect(written).toEqual([...new Set(written)].sort());
        expect(written.at(-1)).toBe(6);
      }),
    ));
});

describe('A guard', () => {
  it.each([
    [versionGuard(), 1.5],
    [versionGuard(), ''],
    [versionGuard(), undefined],
    [versionGuard(), null],
    [versionGuard(), 2 ** 53],
    [versionGuard(), 0],
    [versionGuard(), { from: 3, to: 3 }],
    [timestampGuard(), '2026-03-01 08:00:00'],
    [timestampGuard(), '2026-13-01T08:00:00Z'],
    [timestampGuard(), new Date(Number.NaN)],
    [chain, 'constructor'],
  ])('rejects a position that it cannot place (%#)', (guard, position) =>
    expect(guard.apply(recordingRow(), position)).rejects.toBeInstanceOf(PermanentError),
  );

  it('starts at the first version given', async () => {
    expect(await deliver(versionGuard({ firstVersion: 0 }), [1, 0])).toEqual([0, 1]);
  });

  it('fails, and so drops nothing, on a stored value that it cannot place', async () => {
    await expect(chain.apply(recordingRow('archived'), 2)).rejects.toThrow('not a known state');
    await expect(timestampGuard().apply(recordingRow('2026-03-01T08:00:00'), 1)).rejects.toThrow('with a zone');
  });

  it('refuses a state machine with a cycle', () => {
    expect(() => stateGuard({ initial: 'on', transitions: { on: ['off'], off: ['on'] } })).toThrow('versionGuard');
  });

  it('asks for a retry when it keeps losing the race', async () => {
    const contested = { read: async () => ({ write: async () => false }) };
    await expect(versionGuard().apply(contested, 1)).rejects.toBeInstanceOf(NeedRetry);
  });
});
