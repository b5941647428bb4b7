import { z } from 'zod';
import { callerSchema, ROLES } from '../../../shared/api/keys.ts';
import { type Route, route } from '../http/route.ts';

export function serviceRoutes(): Route[] {
  return [
    route({
      id: 'getHealth',
      method: 'GET',
      path: '/healthz',
      summary: 'Says that the API function runs',
      roles: 'anyone',
      response: z.object({ status: z.literal('ok') }),
      handle: async () => ({ body: { status: 'ok' as const } }),
    }),
    route({
      id: 'getCaller',
      method: 'GET',
      path: '/v1/me',
      summary: 'Says whose key this is',
      roles: ROLES,
      response: callerSchema,
      handle: async ({ caller }) => ({ body: caller }),
    }),
  ];
}
