import type { Session } from '../api-client.ts';
import { EXIT, type ExitCode } from '../failure.ts';
import { decodeText, type EncodingOption, readWhole } from '../input.ts';
import { readDeployed } from '../sync/deployed.ts';
import { type SyncOptions, sync } from '../sync/sync.ts';
import { namesMerchants, parseConfig, readConfig } from './config-file.ts';

export async function apply(session: Session, options: SyncOptions & EncodingOption, file: string): Promise<ExitCode> {
  const { api, terminal, io } = session;
  const config = parseConfig(decodeText(await readWhole(file, io), options.encoding));
  const deployed = await readDeployed(api, {
    withMerchants: namesMerchants(config),
    withSettings: config.content.has('settings'),
  });
  const { desiredState, faults } = readConfig(config, { env: io.env, deployed, prunes: options.prune === true });
  const { value, lines, failed } = await sync(session, { desiredState, faults, deployed }, options);
  terminal.result(value, lines);
  return failed ? EXIT.failed : EXIT.ok;
}
