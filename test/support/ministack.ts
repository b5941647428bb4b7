import { type Emulator, pythonWith, startPythonServer } from './python-env.ts';

const VERSION = '1.5.33';

export async function startMiniStack(): Promise<Emulator> {
  return startPythonServer({
    python: await pythonWith(`ministack-${VERSION}`, [`ministack==${VERSION}`]),
    args: ['-m', 'ministack'],
    healthPath: '/_ministack/health',
    env: (port) => ({
      BIND_HOST: '127.0.0.1',
      MINISTACK_HOST: '127.0.0.1',
      GATEWAY_PORT: String(port),
      LAMBDA_EXECUTOR: 'local',
      // These two would listen on every interface.
      IOT_MTLS_ENABLED: '0',
      SFTP_ENABLED: '0',
    }),
  });
}
