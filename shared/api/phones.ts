import { parsePhoneNumberFromString } from 'libphonenumber-js';
import { z } from 'zod';
import { expected } from './fields.ts';

export const MAX_PHONES = 10;

/** Gives E.164. A number need only be possible: the lists of ranges that are in use lag behind the carriers. */
export const phoneSchema = z
  .string()
  .max(64)
  .transform((typed, { issues }) => {
    const text = typed
      .normalize('NFKC')
      .replaceAll(/\p{Cf}/gu, '')
      .replaceAll(/\s/g, ' ')
      .trim()
      .replace(/^\( ?\+/, '+(');
    const phone = parsePhoneNumberFromString(text, { extract: false });
    if (phone?.isPossible() && !phone.ext) return phone.number as string;
    const what = text.startsWith('+')
      ? 'a whole phone number that can take an SMS, such as +86 138 0013 8000'
      : 'a phone number that starts with + and its country code, such as +86 138 0013 8000';
    issues.push({ code: 'custom', input: typed, message: expected(what, typed) });
    return z.NEVER;
  });

export const phonesSchema = z
  .array(phoneSchema)
  .max(MAX_PHONES)
  .overwrite((phones) => [...new Set(phones)])
  .default([])
  .meta({ description: 'Each with its country code. Spaces, dashes and brackets are dropped' });
