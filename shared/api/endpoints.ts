import { z } from 'zod';
import { PROFILE_NAMES, SIGNATURE_ALGORITHMS, SIGNATURE_ENCODINGS } from '../domain/config/endpoint.ts';
import { MAX_BATCH_ITEMS } from '../domain/delivery/item-batch.ts';
import { boundedList } from '../domain/json/bounded-list.ts';
import { exactScalarSchema, pathSchema, ruleShape } from '../domain/rules/schema.ts';
import { authSchema, certificatesSchema, confidential, exactSecret, tlsSchema, urlSchema } from './credentials.ts';
import { dataSchema, ignoring, integer, nameSchema, subscriptionSchema, timeSchema, versionedShape } from './fields.ts';

export const MAX_ENDPOINTS = 20;
export const MAX_RATE_PER_SECOND = 500;
export const MAX_HEADERS = 20;
const MAX_BATCH_WAIT_SECONDS = 3600;
const MAX_HEADER_LENGTH = 4096;
const HEADER_NAME = /^[a-z0-9!#$%&'*+.^`|~-][\w!#$%&'*+.^`|~-]{0,127}$/;

const MAX_CREDENTIAL_LENGTH = 512;
const MAX_TEMPLATE_LENGTH = 512;
const A_HEADER_NAME = 'a header name is 1 to 128 letters, digits and dashes, without a colon';
const PRINTABLE = [/^[ -~]*$/, { error: 'a header value may hold only printable ASCII characters' }] as const;

const credentialSchema = confidential.min(1).max(MAX_CREDENTIAL_LENGTH);

const headerValueSchema = confidential.max(MAX_HEADER_LENGTH).regex(...PRINTABLE);

const headersSchema = z
  .record(z.string(), headerValueSchema.nullable(), { error: 'expected an object of header names and values' })
  .transform((typed, { issues }) => {
    const headers = new Map<string, string | null>();
    const refuse = (message: string, ...path: string[]): unknown =>
      issues.push({ code: 'custom', input: typed, path, message });
    for (const [written, value] of Object.entries(typed)) {
      const name = written.trim().toLowerCase();
      // A whole header line, secret and all, may have been pasted as the name.
      if (!HEADER_NAME.test(name)) refuse(A_HEADER_NAME);
      else if (headers.has(name)) refuse('this header is given twice', written);
      headers.set(name, value);
    }
    if (headers.size > MAX_HEADERS) refuse(`there are ${headers.size} headers; the limit is ${MAX_HEADERS}`);
    return Object.fromEntries([...headers].sort(([a], [b]) => (a < b ? -1 : 1)));
  })
  .meta({ description: 'Sent with every request. Lists show each value as null, and in a PUT null keeps the value' });

/** `SHA-256` is `sha256`. */
function spelledAnyhow<const Names extends readonly [string, ...string[]]>(names: Names) {
  const simplified = (input: Names[number]): string =>
    typeof input === 'string' ? input.toLowerCase().replaceAll(/hmac|[\s_-]/g, '') : input;
  return z.preprocess(simplified, z.enum(names)).default(names[0]);
}

export const signatureSchema = z
  .strictObject({
    header: confidential.refine((name) => HEADER_NAME.test(name.toLowerCase()), A_HEADER_NAME),
    algorithm: spelledAnyhow(SIGNATURE_ALGORITHMS),
    encoding: spelledAnyhow(SIGNATURE_ENCODINGS),
    signs: z.string().max(MAX_TEMPLATE_LENGTH).default('{body}'),
    value: z
      .string()
      .trim()
      .max(MAX_TEMPLATE_LENGTH)
      .regex(...PRINTABLE)
      .default('{signature}'),
  })
  .meta({
    description:
      'For custom: an HMAC. signs holds {body}, value holds {signature}, and both may hold {id}, {timestamp}, {type} and {merchantId}',
  });

/** `null` is the same as leaving it out. */
function removable<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((input: z.input<Schema> | null | undefined) => input ?? undefined, schema.optional()).optional();
}

const settingsShape = {
  url: removable(urlSchema).meta({ description: 'Needed unless the profile is poll' }),
  messageTypes: boundedList(z.array(subscriptionSchema), 300, 'names')
    .overwrite((names) => [...new Set(names)])
    .readonly()
    .meta({ description: 'Names of message types, which need not exist yet, prefixes such as order.*, or * for all' }),
  when: removable(ruleShape.when).meta({
    description: 'It gets only the events whose converted data meets all of these',
  }),
  ordered: z
    .boolean()
    .optional()
    .meta({ description: 'Events of one merchant and orderKey arrive in the order in which they were accepted' }),
  batch: removable(
    z.strictObject({
      maxSize: integer(1, MAX_BATCH_ITEMS).default(100),
      maxWaitSeconds: integer(0, MAX_BATCH_WAIT_SECONDS).default(5),
    }),
  ).meta({
    description:
      'Each request is {"items": […]}. It goes when it has maxSize items, or its oldest has waited maxWaitSeconds',
  }),
  profile: z.enum(PROFILE_NAMES).default('standard'),
  alertAfterMinutes: integer(1, 7 * 24 * 60)
    .optional()
    .meta({ description: 'For poll: how long deliveries may wait without a poll. Default: 15' }),
  signature: removable(signatureSchema),
  auth: removable(authSchema),
  tls: removable(tlsSchema),
  success: z
    .strictObject({ path: pathSchema, values: boundedList(z.array(exactScalarSchema).min(1), 50, 'values') })
    .optional()
    .meta({ description: 'A 2xx reply counts only if its JSON has one of these values at this path' }),
  headers: headersSchema.optional(),
  rateLimitPerSecond: integer(1, MAX_RATE_PER_SECOND).optional(),
  appKey: credentialSchema.optional().meta({ description: 'For jddj. A later PUT that leaves it out keeps it' }),
};

const secretsShape = {
  secret: exactSecret
    .max(MAX_CREDENTIAL_LENGTH)
    .optional()
    .meta({ description: 'A later PUT that leaves it out keeps it' }),
  token: credentialSchema.optional().meta({ description: 'For jddj. A later PUT that leaves it out keeps it' }),
};

const stateSchema = z.object({
  status: z.enum(['no-deliveries-yet', 'healthy', 'failing', 'throttled', 'circuit-open', 'disabled']),
  consecutiveFailures: z.int(),
  failingSince: timeSchema.optional(),
  throttledUntil: timeSchema.optional(),
  circuitOpenedAt: timeSchema.optional(),
  disabledAt: timeSchema.optional(),
  lastError: z.object({ at: timeSchema, messageType: z.string(), error: z.string() }).optional(),
});

const readOnlyShape = {
  id: z.string(),
  merchantId: z.string(),
  state: stateSchema,
  unknownMessageTypes: z
    .array(z.string())
    .meta({ description: 'Those of its messageTypes that match no type, such as a misspelled name' }),
  certificates: certificatesSchema.optional(),
  oldSecretsExpireAt: z.array(timeSchema).meta({ description: 'When each rotated secret stops signing' }),
  ...versionedShape,
};

export const endpointInputSchema = ignoring(readOnlyShape, z.strictObject({ ...settingsShape, ...secretsShape }));

export const endpointSchema = z.object({ ...readOnlyShape, ...settingsShape }).meta({ id: 'Endpoint' });

export const endpointWithSecretSchema = z.object({ ...endpointSchema.shape, ...secretsShape });

export const endpointSecretSchema = z.object({ secret: z.string(), token: z.string().optional() });

export const testRequestSchema = z.strictObject({
  messageType: nameSchema.optional().meta({
    description: 'Default: the first that the endpoint names, the first that it takes with an example, or bmq.test',
  }),
  storeId: nameSchema.optional().meta({ description: "For a partner's endpoint: sends it as this store's event" }),
  data: dataSchema
    .optional()
    .meta({ description: 'Sent as it is, without the rule. Default: the example of the type, or {"test": true}' }),
});

export const testResultSchema = z.object({
  success: z.boolean(),
  id: z.string().meta({ description: 'The webhook-id that was sent' }),
  messageType: z.string(),
  httpStatus: z.int().nullable(),
  latencyMs: z.number(),
  error: z.string().nullable(),
  reply: z.string().optional(),
});

export type EndpointRequest = z.output<typeof endpointInputSchema>;
export type EndpointView = z.infer<typeof endpointSchema>;
export type EndpointWithSecret = z.infer<typeof endpointWithSecretSchema>;
export type EndpointSecret = z.infer<typeof endpointSecretSchema>;
export type TestResult = z.infer<typeof testResultSchema>;
