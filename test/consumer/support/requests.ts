import { Webhook } from 'standardwebhooks';
import { jddjSignature, jddjTimestamp } from '../../../shared/protocol/jddj.ts';
import { newSecret, standardBody } from '../../../shared/protocol/standard.ts';

export const SECRET = newSecret();

/** Signed by the reference library, not by the code that verifies. */
export function standardPost(dataJson = '{}', options = {}) {
  const { id = 'msg_1', type = 'order.paid', at = new Date(), secrets = [SECRET] } = options;
  const { body = standardBody(type, '2026-01-02T03:04:05.000Z', dataJson) } = options;
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(at.getTime() / 1_000)),
    'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(id, at, body)).join(' '),
  };
  return { method: 'POST', headers, body };
}

export function jddjPost(dataJson = '{}', { id = '', atMs = Date.now(), secret = SECRET, token = 't' } = {}) {
  const timestamp = jddjTimestamp(atMs);
  const fields = { app_key: 'app', token, timestamp, format: 'json', v: '1.0', jd_param_json: dataJson };
  return {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded', ...(id && { 'webhook-id': id }) },
    body: String(new URLSearchParams({ ...fields, sign: jddjSignature(secret, fields) })),
  };
}
