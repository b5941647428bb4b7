import { GetSecretValueCommand, type SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Clock } from '../../shared/clock.ts';

const CACHE_MS = 4000;

/** A read that fails is not remembered, and the key from before it is not used. */
export function adminKeyReader(
  secrets: Pick<SecretsManagerClient, 'send'>,
  secretId: string | undefined,
  clock: Pick<Clock, 'now'>,
): () => Promise<string | undefined> {
  let cached: { readonly key: string | undefined; readonly at: number } | undefined;
  return async () => {
    if (!secretId) return undefined;
    const at = clock.now();
    if (!cached || at - cached.at >= CACHE_MS) {
      const { SecretString } = await secrets.send(new GetSecretValueCommand({ SecretId: secretId }));
      cached = { key: SecretString, at };
    }
    return cached.key;
  };
}
