import { z } from 'zod';
import { timeSchema } from './fields.ts';

const MAX_PEM_LENGTH = 16 * 1024;
const MAX_PASSWORD_LENGTH = 2048;

/** Its errors never show the value. */
const hiddenText = z.string({ error: 'expected text in double quotes' });
export const confidential = hiddenText.trim();

/** Spaces count, even at its ends. A line break or a byte-order mark there comes from the file that it was kept in. */
export const exactSecret = hiddenText
  .overwrite((text) => text.replace(/^\uFEFF/, '').replace(/(?<![\r\n])[\r\n]+$/, ''))
  .refine((text) => text.trim() !== '', 'it is empty')
  .refine((text) => !/\p{Cs}/u.test(text), 'it holds half of a character');

export const urlSchema = confidential.max(2048).check(({ value, issues }) => {
  const message = urlFault(value);
  if (message) issues.push({ code: 'custom', input: value, message });
});

function urlFault(text: string): string | undefined {
  if (!/^[a-z]+:\/\//i.test(text) || /\p{Cc}/u.test(text) || !URL.canParse(text)) {
    return 'expected a whole URL on one line, such as https://shop.example/webhooks';
  }
  const { username, password } = new URL(text);
  return username || password ? 'a URL may not hold a user name or password; put them in auth' : undefined;
}

const KEPT = { description: 'Answers show it as null, and in a PUT null keeps the stored value' };
const isOneLine = [(text: string) => !/[\p{Cc}\p{Cs}]/u.test(text), 'expected text on one line'] as const;
const loginSchema = confidential
  .min(1)
  .max(512)
  .refine(...isOneLine);
const passwordSchema = exactSecret
  .max(MAX_PASSWORD_LENGTH)
  .refine(...isOneLine)
  .nullable()
  .default(null)
  .meta(KEPT);

export const authSchema = z.discriminatedUnion(
  'type',
  [
    z.strictObject({
      type: z.literal('basic'),
      username: loginSchema.refine((name) => !name.includes(':'), 'Basic auth allows no colon in a user name'),
      password: passwordSchema,
    }),
    z.strictObject({
      type: z.literal('oauth2'),
      tokenUrl: urlSchema,
      clientId: loginSchema,
      clientSecret: passwordSchema,
      scope: confidential
        .max(2048)
        .overwrite((scopes) => scopes.replaceAll(/\s+/g, ' '))
        .optional()
        .meta({ description: 'Several are separated by spaces' }),
    }),
  ],
  { error: 'expected an object whose type is basic or oauth2' },
);

const pemSchema = confidential.max(MAX_PEM_LENGTH).nullish().meta(KEPT);

export const tlsSchema = z
  .strictObject(
    { cert: pemSchema, key: pemSchema, ca: pemSchema },
    { error: ({ code }) => (code === 'invalid_type' ? 'expected an object with cert and key, or ca' : undefined) },
  )
  .meta({
    description: 'In PEM: a client certificate with its key, and the authorities to trust in place of the public ones',
  });

const certificateSchema = z.object({ subject: z.string(), expiresAt: timeSchema });

export const certificatesSchema = z
  .object({ cert: certificateSchema.optional(), ca: z.array(certificateSchema).optional() })
  .meta({ description: 'What tls holds' });

export type AuthRequest = z.output<typeof authSchema>;
export type TlsRequest = z.output<typeof tlsSchema>;
export type CertificateView = z.infer<typeof certificateSchema>;
