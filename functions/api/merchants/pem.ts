import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import type { CertificateView } from '../../../shared/api/credentials.ts';
import { isoTime } from '../../../shared/domain/time.ts';

export class PemError extends Error {
  override readonly name = 'PemError';
}

const BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \1-----/gs;
const LINE_LENGTH = 64;

/** The blocks whose label ends so, however a form, a shell or an editor has changed their line breaks. */
function blocksIn(text: string, label: string): string[] {
  const blocks = [...text.matchAll(BLOCK)];
  if (blocks.length < text.split('-----BEGIN').length - 1) throw new PemError('it is cut off: an END line is missing');
  const wanted = blocks.filter(([, own]) => own?.endsWith(label));
  if (wanted.length === 0) throw new PemError(`expected PEM, which starts with -----BEGIN ${label}-----`);
  return wanted.map(([whole, own, content = '']) => {
    if (whole.includes('ENCRYPTED')) throw new PemError('it has a passphrase. Remove that with: openssl pkey -in FILE');
    const lines = content.replaceAll(/\s|\\[rn]/g, '').match(new RegExp(`.{1,${LINE_LENGTH}}`, 'g')) ?? [];
    return `-----BEGIN ${own}-----\n${lines.join('\n')}\n-----END ${own}-----\n`;
  });
}

function parsed<Result>(what: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (cause) {
    throw new PemError(`${what} is damaged, and cannot be read`, { cause });
  }
}

/** In order. Anything else in the text is left out, such as the key in a combined file. Throws PemError. */
export function readCertificates(text: string): X509Certificate[] {
  return blocksIn(text, 'CERTIFICATE').map((block, index) =>
    parsed(`certificate ${index + 1}`, () => new X509Certificate(block)),
  );
}

/** Throws PemError. */
export function readPrivateKey(text: string): KeyObject {
  const [block = '', ...others] = blocksIn(text, 'PRIVATE KEY');
  if (others.length > 0) throw new PemError(`expected one key, but there are ${others.length + 1}`);
  return parsed('the key', () => createPrivateKey(block));
}

export function certificateView({ subject = '', validTo }: X509Certificate): CertificateView {
  return { subject: subject.replaceAll('\n', ', '), expiresAt: isoTime(Date.parse(validTo)) };
}
