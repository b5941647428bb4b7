import type { SqsHandler } from '../shared/aws/sqs-handler.ts';

/** As in Lambda, each concurrent invocation has a handler to itself, so that workers share nothing but the table. */
export function withInstances(create: () => SqsHandler): SqsHandler {
  const idle: SqsHandler[] = [];
  return async (event, context) => {
    const handler = idle.pop() ?? create();
    try {
      return await handler(event, context);
    } finally {
      idle.push(handler);
    }
  };
}
