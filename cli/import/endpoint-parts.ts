import type { z } from 'zod';
import { authSchema } from '../../shared/api/credentials.ts';
import { type EndpointRequest, signatureSchema } from '../../shared/api/endpoints.ts';
import { check } from '../../shared/api/problem.ts';
import type { Row } from './rows.ts';
import { BASIC_COLUMNS, type Column, OAUTH_COLUMNS, SIGNATURE_COLUMNS } from './sheet.ts';

type Parts = Pick<EndpointRequest, 'profile' | 'signature' | 'auth' | 'appKey'>;
type PartColumns = Partial<Record<Column, string>>;

/** An endpoint's profile, signature and auth, with its cells laid over what is stored. */
export function endpointParts(
  stored: Partial<Parts>,
  cell: <Name extends Column>(column: Name) => Row[Name] | undefined,
  refuse: (column: Column, message: string) => void,
): Parts {
  const filled = (columns: PartColumns): object | undefined => {
    const parts = Object.entries(columns).map(([column, part]) => [part, cell(column as Column)]);
    const given = parts.filter(([, value]) => value !== undefined);
    return given.length > 0 ? Object.fromEntries(given) : undefined;
  };
  const checked = <Value>(schema: z.ZodType<Value>, columns: PartColumns, value: object) => {
    const result = check(schema, value);
    if ('value' in result) return result.value;
    for (const { field, message } of result.errors) {
      refuse(Object.entries(columns).find(([, part]) => part === field)?.[0] as Column, message);
    }
    return undefined;
  };
  const auth = (type: 'basic' | 'oauth2', columns: PartColumns): Parts['auth'] => {
    const given = filled(columns);
    return given && checked(authSchema, columns, { ...(stored.auth?.type === type && stored.auth), ...given, type });
  };

  const signature = filled(SIGNATURE_COLUMNS);
  const profile = cell('profile') ?? (signature ? 'custom' : (stored.profile ?? 'standard'));
  const kept = profile === stored.profile ? stored : {};
  const [basic, oauth] = [auth('basic', BASIC_COLUMNS), auth('oauth2', OAUTH_COLUMNS)];
  if (basic && oauth) refuse('basicUsername', 'an endpoint has either Basic auth or OAuth, not both');
  return {
    profile,
    appKey: kept.appKey,
    signature: signature
      ? checked(signatureSchema, SIGNATURE_COLUMNS, { ...kept.signature, ...signature })
      : kept.signature,
    auth: basic ?? oauth ?? stored.auth,
  };
}
