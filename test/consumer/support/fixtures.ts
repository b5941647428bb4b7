import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { createConsumer } from '../../../consumer/consumer.ts';

export const message = (data = {}, id = randomUUID()) => ({ id, type: 'order.paid', data });

/** A consumer with one handler, for `order.paid`, and the errors that it reports. */
export function consumerOf(handler, options = {}, consumerOptions = {}) {
  const errors = [];
  const consumer = createConsumer({ name: 'shop', onError: (error) => errors.push(error), ...consumerOptions });
  consumer.on('order.paid', { schema: z.any(), ...options }, handler);
  return Object.assign(consumer, { errors });
}

export function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const throwing = (error) => () => {
  throw error;
};
