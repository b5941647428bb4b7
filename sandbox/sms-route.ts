import type { LocalAws } from './aws/local-aws.ts';
import { type ProxyHandler, problem } from './gateway.ts';

/** Adds `GET /_sandbox/sms` in front of the API, which is asked whether the key is an admin's. */
export function withSmsRoute(api: ProxyHandler, aws: Pick<LocalAws, 'sms'>): ProxyHandler {
  return async (event, context) => {
    if (event.path !== '/_sandbox/sms' || event.httpMethod !== 'GET') return api(event, context);
    const query = { queryStringParameters: null, multiValueQueryStringParameters: null };
    const me = await api({ ...event, ...query, path: '/v1/me', pathParameters: { proxy: 'v1/me' } }, context);
    if (me.statusCode !== 200) return me;
    if (JSON.parse(me.body).role !== 'admin') return problem(403, 'Only an admin key may read the SMS.');
    return {
      statusCode: 200,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ items: aws.sms() }),
    };
  };
}
