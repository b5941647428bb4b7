import { createHash } from 'node:crypto';

/** The `jddj` profile: the form POST of the JD Daojia open platform, sent to `<url>/djsw/<type>`. */
export const JDDJ_PATH_SEGMENT = 'djsw';

/** China has had one offset all year since 1991. */
export const CHINA_OFFSET_MS = 8 * 3_600_000;

/** `yyyy-MM-dd HH:mm:ss` in China time. */
export function jddjTimestamp(epochMs: number): string {
  return new Date(epochMs + CHINA_OFFSET_MS).toISOString().slice(0, 19).replace('T', ' ');
}

/** The `sign` field over every other field. */
export function jddjSignature(secret: string, fields: Readonly<Record<string, string>>): string {
  const signed = Object.keys(fields)
    .filter((name) => name !== 'sign')
    .sort()
    .map((name) => name + fields[name])
    .join('');
  return createHash('md5').update(`${secret}${signed}${secret}`).digest('hex').toUpperCase();
}
