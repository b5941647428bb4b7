import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { problemSchema } from '../../../shared/api/problem.ts';
import { paramsSchema } from './params.ts';
import { type Route, route, statusOf } from './route.ts';

const preconditions = z.object({
  'If-Match': z.string().optional().meta({ description: 'The ETag that was read. 412 if it has changed since' }),
  'If-None-Match': z.string().optional().meta({ description: '* gives 412 if the resource exists' }),
});

/** Describes `routes` as they are at the first request, so the list may come to hold this route too. */
export function openApiRoute(routes: readonly Route[]): Route {
  let document: unknown;
  return route({
    id: 'getOpenApi',
    method: 'GET',
    path: '/openapi.json',
    summary: 'This document',
    roles: 'anyone',
    response: z.unknown(),
    async handle() {
      document ??= describe(routes);
      return { body: document };
    },
  });
}

function describe(routes: readonly Route[]): unknown {
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerComponent('securitySchemes', 'key', { type: 'http', scheme: 'bearer' });
  for (const each of routes) app.openAPIRegistry.registerPath(operationOf(each));
  return app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'bmq', version: '1', description: "Delivers a platform's business events to its merchants" },
    // Relative to this document, so that it holds under any stage or base path.
    servers: [{ url: '.' }],
  });
}

function operationOf(described: Route): RouteConfig {
  const { id, method, path, summary, roles, query, body, response, versioned } = described;
  return {
    method: method.toLowerCase() as RouteConfig['method'],
    path,
    operationId: id,
    summary,
    tags: [path.split('/')[2] ?? 'service'],
    description: roles === 'anyone' ? 'Needs no key.' : `Roles: ${roles.join(', ')}.`,
    security: roles === 'anyone' ? [] : [{ key: [] }],
    request: {
      params: paramsSchema(path),
      query: query && z.object(query),
      headers: versioned && method !== 'GET' ? preconditions : undefined,
      body: body && { required: !described.bodyOptions?.optional, content: { 'application/json': { schema: body } } },
    },
    responses: {
      [statusOf(described)]: {
        description: 'Success',
        content: response && { 'application/json': { schema: response } },
      },
      default: { description: 'A problem', content: { 'application/problem+json': { schema: problemSchema } } },
    },
  };
}
