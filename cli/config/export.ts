import { fromPlain } from '../../shared/domain/json/plain.ts';
import type { Session } from '../api-client.ts';
import { EXIT, type ExitCode } from '../failure.ts';
import { endpointBody, merchantBody, readDeployed, rolloutBody, settingsBody, typeBody } from '../sync/deployed.ts';
import { CONFIG_FORMAT } from './config-file.ts';
import { writeYaml } from './write-yaml.ts';

export const EXPORT_PARTS = ['types', 'settings', 'merchants'] as const;
export type ExportPart = (typeof EXPORT_PARTS)[number];

/** Made from the API's lists, which show no secret, credential or header value. */
export async function exportConfig(
  { api, terminal }: Session,
  { only = EXPORT_PARTS }: { readonly only?: readonly ExportPart[] },
): Promise<ExitCode> {
  const [withMerchants, withSettings] = [only.includes('merchants'), only.includes('settings')];
  const { types, merchants, settings } = await readDeployed(api, { withMerchants, withSettings });
  const config = {
    format: CONFIG_FORMAT,
    settings: settings && settingsBody(settings),
    ...(only.includes('types') && {
      messageTypes: Array.from(types, ([name, type]) => ({
        name,
        ...typeBody(type),
        rollout: type.rollout && rolloutBody(type.rollout),
      })),
    }),
    ...(withMerchants && {
      merchants: Array.from(merchants, ([id, merchant]) => ({
        id,
        ...merchantBody(merchant),
        endpoints: merchant.endpoints?.map((endpoint) => ({
          id: endpoint.id,
          ...endpointBody(endpoint),
          ...(endpoint.unknownMessageTypes.length > 0 && { unknownMessageTypes: endpoint.unknownMessageTypes }),
        })),
      })),
    }),
  };
  terminal.result(config, terminal.json ? [] : writeYaml(fromPlain(config)).split('\n').slice(0, -1));
  return EXIT.ok;
}
