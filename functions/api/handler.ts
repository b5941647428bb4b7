import middy from '@middy/core';
import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from 'aws-lambda';
import { handle, type LambdaEvent } from 'hono/aws-lambda';
import { createApp } from './app.ts';
import type { ApiRuntime } from './runtime.ts';

export type ApiHandler = (event: APIGatewayProxyEvent, context: Context) => Promise<APIGatewayProxyResult>;

export function createApiHandler(runtime: ApiRuntime): ApiHandler {
  const answer = handle(createApp(runtime));
  return middy<APIGatewayProxyEvent, APIGatewayProxyResult>({ timeoutEarlyInMillis: 0 })
    .before((request) => {
      request.event = normalized(request.event);
    })
    .handler((event) => answer(event as unknown as LambdaEvent) as Promise<APIGatewayProxyResult>);
}

/** Under a custom domain `path` starts with the base path, while the proxy parameter is always the API's own part. */
function normalized(event: APIGatewayProxyEvent): APIGatewayProxyEvent {
  const proxy = event.pathParameters?.proxy;
  const path = proxy === undefined ? (event.resource ?? event.path) : `/${proxy}`;
  // The adapter builds a fetch Request, which cannot be a GET with a body.
  const body = event.httpMethod === 'GET' || event.httpMethod === 'HEAD' ? null : event.body;
  return { ...event, path: path.replaceAll(/[?#]/g, encodeURIComponent), body };
}
