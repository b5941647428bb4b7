import type { IncomingMessage, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { handle } from 'hono/aws-lambda';
import type { Receiver } from './webhook.ts';

type NodeRequest = IncomingMessage & { body?: unknown; rawBody?: unknown };

/** For `http.createServer` and Express. It goes before any body parser, or after `express.raw()`. */
export function nodeListener(receiver: Receiver): (request: NodeRequest, response: ServerResponse) => Promise<void> {
  const listen = getRequestListener(receiver, { overrideGlobalObjects: false });
  return async (request, response) => {
    if (Buffer.isBuffer(request.body)) request.rawBody = request.body;
    if (!request.readableDidRead || Buffer.isBuffer(request.rawBody)) return listen(request, response);
    response.writeHead(500, { 'content-type': 'text/plain' });
    response.end('A body parser took the raw body, which the signature covers. Mount the receiver before it.');
  };
}

/** For a Lambda behind a function URL, API Gateway or a load balancer. */
export function lambdaHandler(receiver: Receiver): ReturnType<typeof handle> {
  return handle(new Hono().all('*', (context) => receiver(context.req.raw)));
}
