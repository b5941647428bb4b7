import { stringifyPlain } from '../../../shared/domain/json/plain.ts';

export function jsonResponse(status: number, body: unknown, headers?: Record<string, string>): Response {
  return jsonTextResponse(status, body === undefined ? null : stringifyPlain(body), headers);
}

export function jsonTextResponse(status: number, text: string | null, headers?: Record<string, string>): Response {
  return new Response(text, {
    status,
    headers: {
      ...(text !== null && { 'content-type': 'application/json' }),
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      ...headers,
    },
  });
}
