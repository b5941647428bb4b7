import { fromPlain } from '../../shared/domain/json/plain.ts';
import type { Session } from '../api-client.ts';
import { EXIT, type ExitCode } from '../failure.ts';
import { endpointBody, merchantBody, readDeployed, typeBody } from '../sync/deployed.ts';
import { CONFIG_FORMAT } from './config-file.ts';
import { writeYaml } from './write-yaml.ts';

/** Made from the API's lists, which show no secret, token or header value. */
export async function exportConfig({ api, terminal }: Session): Promise<ExitCode> {
  const { types, merchants } = await readDeployed(api);
  const config = {
    format: CONFIG_FORMAT,
    messageTypes: Array.from(types, ([name, type]) => ({ name, ...typeBody(type) })),
    merchants: Array.from(merchants, ([id, merchant]) => ({
      id,
      ...merchantBody(merchant),
      endpoints: merchant.endpoints?.map((endpoint) => ({ id: endpoint.id, ...endpointBody(endpoint) })),
    })),
  };
  terminal.result(config, terminal.json ? [] : writeYaml(fromPlain(config)).split('\n').slice(0, -1));
  return EXIT.ok;
}
