import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Heap } from '../../sandbox/aws/heap.ts';
import { Queues } from '../../sandbox/aws/queues.ts';
import { openStore } from '../../sandbox/aws/store.ts';

function fairQueue() {
  const time = { ms: 0 };
  const queues = new Queues({ clock: { now: () => time.ms }, faults: {}, store: openStore() });
  queues.create('q', { VisibilityTimeout: 3600 });
  const queue = queues.named('q');
  return {
    time,
    queue,
    send(count, MessageGroupId) {
      for (let n = 0; n < count; n++) queue.send({ MessageBody: MessageGroupId ?? 'ungrouped', MessageGroupId });
    },
    take: (count) => queue.receive(count).map(({ Body }) => Body),
  };
}

test('a tenant keeps its place until it has 30 messages in flight, and is never held back', () => {
  const { send, take } = fairQueue();
  send(40, 'big');
  send(1, 'small');
  expect(take(50)).toEqual([...Array(30).fill('big'), 'small', ...Array(10).fill('big')]);
});

test('a tenant with 30 in flight but under a tenth of all keeps its place', () => {
  const { send, take } = fairQueue();
  send(400);
  send(40, 'big');
  send(1, 'small');
  expect(take(441).indexOf('small')).toBe(440);
});

test('of two noisy tenants, the one with fewer in flight goes first', () => {
  const { send, take } = fairQueue();
  send(100, 'a');
  take(40);
  send(100, 'b');
  expect(take(39)).toEqual(Array(39).fill('b'));
});

test('a tenant that used much of the last minute gives way, until five quiet minutes have passed', () => {
  const { time, queue, send, take } = fairQueue();
  send(5, 'slow');
  const [{ ReceiptHandle }] = queue.receive(1);
  time.ms += 60_000;
  queue.delete(ReceiptHandle);
  send(2, 'quick');
  expect(take(1)).toEqual(['quick']);
  time.ms += 5 * 60_000;
  expect(take(1)).toEqual(['slow']);
});

test('a heap always gives its lowest item, whatever was added, moved and removed', () => {
  const steps = fc.array(fc.tuple(fc.nat(30), fc.option(fc.nat(100), { freq: 3 })), { minLength: 60, maxLength: 200 });
  fc.assert(
    fc.property(steps, (changes) => {
      const heap = new Heap();
      const model = new Map();
      for (const [item, priority] of changes) {
        for (const target of [heap, model]) priority === null ? target.delete(item) : target.set(item, priority);
        const lowest = Math.min(...model.values());
        if (heap.size !== model.size || (model.get(heap.first) ?? Number.POSITIVE_INFINITY) !== lowest) return false;
      }
      return true;
    }),
  );
});
