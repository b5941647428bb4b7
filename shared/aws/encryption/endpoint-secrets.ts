import type { Subscription } from '../../domain/config/config.ts';
import type { DecryptedEndpoint, Endpoint, EndpointSecrets } from '../../domain/config/endpoint.ts';
import type { Merchant } from '../../domain/config/merchant.ts';
import { type DataKey, dataKey, type KmsRuntime } from './data-key.ts';

type Owner = Pick<Merchant, 'uid'>;

/** As it is stored. */
export function encryptEndpoint(key: DataKey, merchant: Owner, endpoint: DecryptedEndpoint): Endpoint {
  const { secret, oldSecrets, token, headers, auth, tls, ...rest } = endpoint;
  const secrets: EndpointSecrets = { secret, oldSecrets, token, headers, auth, tls };
  return { ...rest, encryptedSecrets: key.encrypt(JSON.stringify(secrets), ownerOf(merchant, endpoint)) };
}

export function decryptEndpoint(key: DataKey, merchant: Owner, endpoint: Endpoint): DecryptedEndpoint {
  const { encryptedSecrets, ...rest } = endpoint;
  if (encryptedSecrets === undefined) return rest as DecryptedEndpoint;
  return { ...rest, ...(JSON.parse(key.decrypt(encryptedSecrets, ownerOf(merchant, endpoint))) as EndpointSecrets) };
}

export function decryptEndpoints(key: DataKey, merchant: Merchant): DecryptedEndpoint[] {
  return merchant.endpoints.map((endpoint) => decryptEndpoint(key, merchant, endpoint));
}

export async function endpointToCall(
  runtime: KmsRuntime,
  { merchant, endpoint }: Pick<Subscription, 'merchant' | 'endpoint'>,
): Promise<DecryptedEndpoint> {
  return decryptEndpoint(await dataKey(runtime), merchant, endpoint);
}

function ownerOf(merchant: Owner, endpoint: Endpoint): string {
  return `${merchant.uid}#${endpoint.uid}`;
}
