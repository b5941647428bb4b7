import { createHash } from 'node:crypto';

/** What the receiver of `bmq verify` answers: enough to tell that a request arrived as it was sent. */
export function receiptOf(body: string, signature: string): { bodySha256: string; signatureSha256: string } {
  const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
  return { bodySha256: sha256(body), signatureSha256: sha256(signature) };
}
