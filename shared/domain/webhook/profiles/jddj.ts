import { JDDJ_PATH_SEGMENT, jddjSignature, jddjTimestamp } from '../../../protocol/jddj.ts';
import type { Profile } from './profile.ts';

export const jddj: Profile = {
  fields: ['appKey', 'token'],
  success: { path: 'code', values: ['0'] },
  canRotate: false,
  secretOf: (typed) => typed?.trim(),
  ownHeaders: ({ headers }) => headers,
  contentOf: ({ data }) => data,

  *faultsOf(endpoint) {
    for (const field of ['appKey', 'token', 'secret'] as const) {
      if (endpoint[field] === undefined) yield { field, message: 'the profile jddj needs it' };
    }
    if (endpoint.batch) yield { field: 'batch', message: 'a jddj request has one type in its path, and one message' };
  },

  urlOf(endpoint, messageType) {
    const url = new URL(endpoint.url ?? '');
    url.pathname = `${url.pathname.replace(/\/$/, '')}/${JDDJ_PATH_SEGMENT}/${messageType}`;
    return url;
  },

  sign({ appKey = '', token = '', secret }, { data }, now) {
    const timestamp = jddjTimestamp(now);
    const fields = { app_key: appKey, token, timestamp, format: 'json', v: '1.0', jd_param_json: data };
    return {
      body: new URLSearchParams({ ...fields, sign: jddjSignature(secret, fields) }).toString(),
      headers: { 'content-type': 'application/x-www-form-urlencoded; charset=UTF-8' },
    };
  },
};
