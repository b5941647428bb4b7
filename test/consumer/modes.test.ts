import { afterEach, describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import {
  atMostOnce,
  createConsumer,
  DeadlineExceeded,
  exactlyOnce,
  explicitAck,
  idempotent,
  memoryStore,
  NeedRetry,
  PermanentError,
} from '../../consumer/consumer.ts';
import { consumerOf, gate, message, throwing } from './support/fixtures.ts';

const statusOf = async (consumer, copy) => (await consumer.handle(copy)).status;
const never = () => new Promise(() => {});

function fakeClockStore() {
  vi.useFakeTimers();
  return memoryStore({ now: () => Date.now() });
}

afterEach(() => vi.useRealTimers());

describe('A consumer', () => {
  it('runs the handler for every copy by default, with the output of its schema', async () => {
    const seen = [];
    const consumer = consumerOf(({ data }) => seen.push(data), { schema: z.object({ id: z.coerce.string() }) });
    const copy = message({ id: 7 });
    await Promise.all([consumer.handle(copy), consumer.handle(copy)]);
    expect(seen).toEqual([{ id: '7' }, { id: '7' }]);
  });

  it('takes any Standard Schema, and rejects what does not fit by naming the field', async () => {
    const validate = async () => ({ issues: [{ message: 'too low', path: [{ key: 'items' }, 0] }] });
    const consumer = consumerOf(vi.fn(), { schema: { '~standard': { version: 1, vendor: 'test', validate } } });
    const reason = expect.stringContaining('data.items.0: too low');
    expect(await consumer.handle(message())).toEqual({ status: 'rejected', reason });
  });

  it.each(['order.lost', 'constructor'])('rejects the type %s, which has no handler', async (type) => {
    expect(await statusOf(consumerOf(vi.fn()), { ...message(), type })).toBe('rejected');
  });

  it('retries NeedRetry three times, then asks for the time given', async () => {
    const handler = vi.fn(throwing(new NeedRetry('locked', { at: new Date(90_000) })));
    const outcome = await consumerOf(handler, {}, { now: () => 30_000 }).handle(message());
    expect(outcome).toEqual({ status: 'later', reason: 'locked', retryAfterMs: 60_000 });
    expect(handler).toHaveBeenCalledTimes(4);
  });

  it.each([
    [new PermanentError('no such store'), 'rejected'],
    [new Error('bug'), 'failed'],
  ])('reports %s and does not retry it locally', async (error, status) => {
    const consumer = consumerOf(vi.fn().mockRejectedValueOnce(error));
    expect([await statusOf(consumer, message()), consumer.errors]).toEqual([status, [error]]);
  });

  it.each([
    ['applied', 'processed'],
    ['duplicate', 'processed'],
    ['stale', 'processed'],
    ['gap', 'later'],
  ])("turns a guard's answer %s into %s", async (answer, status) => {
    const consumer = consumerOf(() => answer, { localRetries: 0 });
    expect(await statusOf(consumer, message())).toBe(status);
  });

  it('still answers when its error hook throws', async () => {
    const log = vi.spyOn(console, 'error').mockImplementation(() => {});
    const consumer = consumerOf(throwing(new Error('bug')), {}, { onError: throwing(new Error('hook')) });
    expect(await statusOf(consumer, message())).toBe('failed');
    expect(log).toHaveBeenCalledOnce();
    log.mockRestore();
  });

  it.each([
    [() => createConsumer({}), 'needs a name'],
    [() => consumerOf(vi.fn()).on('order.paid', { schema: z.any() }, vi.fn()), 'already has a handler'],
    [() => consumerOf(vi.fn(), { key: () => 1 }), 'needs a mode'],
    [() => consumerOf(vi.fn(), { localRetries: -1 }), 'localRetries must be'],
    [() => idempotent(memoryStore(), { leaseMs: Number.NaN }), 'leaseMs must be'],
    [() => exactlyOnce(memoryStore()), 'use idempotent'],
    [() => new NeedRetry('soon', { at: new Date('tomorrow') }), 'valid time'],
  ])('refuses bad settings at once (%#)', (make, text) => expect(make).toThrow(text));
});

describe('The idempotent checker', () => {
  it('keys by fields, where a number equals its digits and fields do not run together', async () => {
    const consumer = consumerOf(vi.fn(), { mode: idempotent(memoryStore()), key: ({ a, b }) => [a, b] });
    expect(await statusOf(consumer, message({ a: 1, b: 23 }))).toBe('processed');
    expect(await statusOf(consumer, message({ a: '1', b: '23' }))).toBe('duplicate');
    expect(await statusOf(consumer, message({ a: 12, b: 3 }))).toBe('processed');
  });

  it.each([[undefined], [null], [''], [{}], [[]], [Number.NaN]])('rejects a message whose key is %j', async (key) => {
    const consumer = consumerOf(vi.fn(), { mode: idempotent(memoryStore()), key: () => key });
    expect(await statusOf(consumer, message())).toBe('rejected');
  });

  it('keeps the keys of consumers, types and merchants apart', async () => {
    const mode = idempotent(memoryStore());
    const shop = consumerOf(vi.fn(), { mode }).on('other', { schema: z.any(), mode }, vi.fn());
    const copy = message();
    const statuses = [
      await statusOf(shop, copy),
      await statusOf(shop, { ...copy, type: 'other' }),
      await statusOf(shop, { ...copy, merchantId: 'acme' }),
      await statusOf(consumerOf(vi.fn(), { mode }, { name: 'billing' }), copy),
    ];
    expect(statuses).toEqual(Array(4).fill('processed'));
  });

  it('holds the claim of a slow handler beyond its first lease, but not that of a hung one for ever', async () => {
    const consumer = consumerOf(vi.fn().mockImplementationOnce(never), { mode: idempotent(fakeClockStore()) });
    const copy = message();
    void consumer.handle(copy);
    await vi.advanceTimersByTimeAsync(5 * 60_000 + 1_000);
    expect(await consumer.handle(copy)).toMatchObject({ status: 'later', retryAfterMs: 29_000 });
    await vi.advanceTimersByTimeAsync(11 * 60_000);
    expect(await statusOf(consumer, copy)).toBe('processed');
  });

  it('handles a message whose first process crashed after the claim, once the lease ends', async () => {
    const store = fakeClockStore();
    const copy = message();
    void consumerOf(never, { mode: idempotent(store) }).handle(copy);
    await vi.advanceTimersByTimeAsync(1);
    vi.clearAllTimers();
    const survivor = consumerOf(vi.fn(), { mode: idempotent(store) });
    const { retryAfterMs } = await survivor.handle(copy);
    await vi.advanceTimersByTimeAsync(retryAfterMs);
    expect(await statusOf(survivor, copy)).toBe('processed');
  });

  it.each([
    ['refuses', () => Promise.reject(new Error('down'))],
    ['hangs', never],
  ])('fails closed when the store %s', async (_how, claim) => {
    for (const mode of [idempotent, atMostOnce]) {
      const handler = vi.fn();
      const consumer = consumerOf(handler, { mode: mode({ ...memoryStore(), claim }, { storeTimeoutMs: 5 }) });
      expect(await statusOf(consumer, message())).toBe('failed');
      expect(handler).not.toHaveBeenCalled();
    }
  });

  it('acknowledges finished work that it could not record, and says so', async () => {
    const consumer = consumerOf(vi.fn(), { mode: idempotent({ ...memoryStore(), complete: throwing('down') }) });
    expect(await statusOf(consumer, message())).toBe('processed');
    expect(consumer.errors[0].message).toContain('could not be recorded: down');
  });

  it('lets a rejected message be replayed', async () => {
    const handler = vi.fn().mockRejectedValueOnce(new PermanentError('no'));
    const consumer = consumerOf(handler, { mode: idempotent(memoryStore()) });
    const copy = message();
    expect([await statusOf(consumer, copy), await statusOf(consumer, copy)]).toEqual(['rejected', 'processed']);
  });
});

describe('At most once', () => {
  it.each([new Error('bug'), new NeedRetry()])('never runs the handler again after %s', async (error) => {
    const handler = vi.fn(throwing(error));
    const consumer = consumerOf(handler, { mode: atMostOnce(memoryStore()) });
    const copy = message();
    expect([await statusOf(consumer, copy), await statusOf(consumer, copy)]).toEqual(['rejected', 'duplicate']);
    expect(handler).toHaveBeenCalledOnce();
  });
});

describe('An explicit ack', () => {
  async function handOver() {
    const handed = gate();
    const consumer = consumerOf(
      explicitAck((_message, ack) => handed.open(ack)),
      { mode: idempotent(memoryStore()) },
    );
    const copy = message();
    return { consumer, copy, status: statusOf(consumer, copy), ack: await handed.opened };
  }

  it('holds the claim until it settles, which it does once', async () => {
    const { consumer, copy, status, ack } = await handOver();
    expect(await statusOf(consumer, copy)).toBe('later');
    expect([ack.done(), ack.fail(new Error('late')), ack.done()]).toEqual([true, false, false]);
    expect([await status, ack.signal.aborted]).toEqual(['processed', false]);
  });

  it('fails the message with the meaning of the error', async () => {
    const { status, ack } = await handOver();
    ack.fail(new PermanentError('no'));
    expect(await status).toBe('rejected');
  });

  it('fails at the deadline when it is forgotten', async () => {
    vi.useFakeTimers();
    const { status, ack } = await handOver();
    await vi.advanceTimersByTimeAsync(15_000);
    expect([await status, ack.done()]).toEqual(['failed', false]);
    expect(ack.signal.reason).toBeInstanceOf(DeadlineExceeded);
  });

  it('fails when handing over throws', async () => {
    expect(await statusOf(consumerOf(explicitAck(throwing(new Error('full')))), message())).toBe('failed');
  });
});
