import { type Emulator, pythonWith, recordedSms, startPythonServer } from './python-env.ts';

const VERSION = '1.5.33';

/** With `enforceIam`, it checks each function's calls against that function's role. */
export async function startMiniStack({ enforceIam = false } = {}): Promise<Emulator> {
  return startPythonServer({
    python: await pythonWith(`ministack-${VERSION}`, [`ministack==${VERSION}`]),
    args: ['-m', 'ministack'],
    healthPath: '/_ministack/health',
    env: (port) => ({
      BIND_HOST: '127.0.0.1',
      MINISTACK_HOST: '127.0.0.1',
      GATEWAY_PORT: String(port),
      AUTH: String(enforceIam),
      LAMBDA_EXECUTOR: 'local',
      // These two would listen on every interface.
      IOT_MTLS_ENABLED: '0',
      SFTP_ENABLED: '0',
    }),
  });
}

export const miniStackSms = ({ endpoint }: Emulator) => recordedSms(`${endpoint}/_ministack/sns/sms-messages`);
