import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { createBatcher, DeadlineExceeded, NeedRetry, PermanentError } from '../../consumer/consumer.ts';
import { consumerOf, message } from './support/fixtures.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (ms) => vi.advanceTimersByTimeAsync(ms);
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Records its batches. Each takes 10 ms, or 10 s in the shard `slow`. */
function recording(options = {}) {
  const batches = [];
  const run = async (items, shard) => {
    batches.push(items);
    await wait(shard === 'slow' ? 10_000 : 10);
    return items;
  };
  return { batches, ...createBatcher({ run, ...options }) };
}

describe('A batcher', () => {
  it('runs one item at once when idle, grows to the maximum under load, and shrinks again', async () => {
    const { batches, add } = recording({ maxSize: 3 });
    [1, 2, 3, 4, 5, 6].map(add);
    expect(batches).toEqual([[1]]);
    await pass(30);
    add(7);
    expect(batches).toEqual([[1], [2, 3, 4], [5, 6], [7]]);
  });

  it('runs at the size or at the age of the oldest item, whichever comes first', async () => {
    const { batches, add } = recording({ maxSize: 3, maxWaitMs: 100 });
    [1, 2, 3, 4].map(add);
    await pass(99);
    add(5);
    expect(batches).toEqual([[1, 2, 3]]);
    await pass(1);
    expect(batches.at(-1)).toEqual([4, 5]);
  });

  it('lets a slow, full shard hold up no other', async () => {
    const { add } = recording({ shardBy: (item) => item, maxPending: 2 });
    ['slow', 'slow', 'slow'].map(add);
    await expect(add('slow')).rejects.toBeInstanceOf(NeedRetry);
    const fast = add('fast');
    await pass(10);
    expect(await fast).toBe('fast');
  });

  it('bounds all shards together, and takes items again once there is room', async () => {
    const { batches, add } = recording({ shardBy: (item) => item, maxPendingTotal: 2 });
    [1, 2].map(add);
    await expect(add(3)).rejects.toThrow('full, at 2 items');
    await pass(10);
    add(3);
    expect(batches.flat()).toEqual([1, 2, 3]);
  });

  it('runs as many batches at once as it may', () => {
    const { batches, add } = recording({ concurrency: 2 });
    [1, 2, 3].map(add);
    expect(batches).toEqual([[1], [2]]);
  });

  it('acknowledges each message with its own result, only after its batch', async () => {
    const run = (items) => wait(10).then(() => items.map((item) => (item === 'bad' ? new PermanentError('no') : item)));
    const { add } = createBatcher({ run, maxSize: 2, maxWaitMs: 100 });
    const consumer = consumerOf(({ data }) => add(data));
    const statuses = [];
    for (const data of ['good', 'bad']) consumer.handle(message(data)).then(({ status }) => statuses.push(status));
    await pass(9);
    expect(statuses).toEqual([]);
    await pass(1);
    expect(statuses.sort()).toEqual(['processed', 'rejected']);
  });

  it.each([
    ['throws', () => JSON.parse('{'), SyntaxError],
    ['hangs', () => new Promise(() => {}), DeadlineExceeded],
    ['gives too few results', async () => [1], RangeError],
    ['blames the whole batch for good', () => Promise.reject(new PermanentError('one is bad')), Error],
  ])('fails the items of a batch that %s, and runs later batches', async (_how, broken, kind) => {
    const run = vi.fn(async (items) => items).mockImplementationOnce(broken);
    const { add } = createBatcher({ run, maxSize: 2, maxWaitMs: 1 });
    const results = Promise.all([1, 2, 3].map((item) => add(item).catch((error) => error.constructor)));
    await pass(60_000);
    expect(await results).toEqual([kind, kind, 3]);
  });

  it('drains on close without waiting for batches to fill, and then refuses items', async () => {
    const { batches, add, close } = recording({ maxSize: 2, maxWaitMs: 60_000 });
    [1, 2, 3].map(add);
    const closed = vi.fn();
    close().then(closed);
    await expect(add(4)).rejects.toBeInstanceOf(NeedRetry);
    await pass(19);
    expect(closed).not.toHaveBeenCalled();
    await pass(1);
    expect([closed.mock.calls.length, batches, vi.getTimerCount()]).toEqual([1, [[1, 2], [3]], 0]);
  });

  it('runs every item once, in order within its shard, whenever items arrive', () => {
    const arrivals = fc.array(fc.record({ shard: fc.nat(2), afterMs: fc.nat(15) }), { maxLength: 20 });
    const limits = fc.record({ maxSize: fc.integer({ min: 1, max: 4 }), maxWaitMs: fc.nat(20) });
    const property = fc.asyncProperty(arrivals, limits, async (items, options) => {
      const { batches, add } = recording({ ...options, shardBy: ({ shard }) => shard });
      const results = [];
      for (const item of items) {
        await pass(item.afterMs);
        results.push(add(item));
      }
      await vi.runAllTimersAsync();
      expect(await Promise.all(results)).toEqual(items);
      const byShard = (list) => list.toSorted((a, b) => a.shard - b.shard);
      expect(byShard(batches.flat())).toEqual(byShard(items));
      for (const batch of batches) {
        expect(batch.length).toBeLessThanOrEqual(options.maxSize);
        expect(new Set(batch.map(({ shard }) => shard)).size).toBe(1);
      }
    });
    return fc.assert(property, { numRuns: 50 });
  });
});
