import { type Emulator, pythonWith, recordedSms, startPythonServer } from './python-env.ts';

const VERSION = '1.5.33';

/**
 * With a certificate, it serves TLS and enforces IAM. The two go together because the policies that `cdk bootstrap`
 * and the stack set deny plain HTTP.
 */
export async function startMiniStack(tls?: { certFile: string; keyFile: string }): Promise<Emulator> {
  return startPythonServer({
    python: await pythonWith(`ministack-${VERSION}`, [`ministack==${VERSION}`]),
    args: ['-m', 'ministack'],
    scheme: tls ? 'https' : 'http',
    healthPath: '/_ministack/health',
    env: (port) => ({
      BIND_HOST: '127.0.0.1',
      MINISTACK_HOST: '127.0.0.1',
      GATEWAY_PORT: String(port),
      LAMBDA_EXECUTOR: 'local',
      // These two would listen on every interface.
      IOT_MTLS_ENABLED: '0',
      SFTP_ENABLED: '0',
      ...(tls && { AUTH: 'true', USE_SSL: '1', MINISTACK_SSL_CERT: tls.certFile, MINISTACK_SSL_KEY: tls.keyFile }),
    }),
  });
}

export const miniStackSms = ({ endpoint }: Emulator) => recordedSms(`${endpoint}/_ministack/sns/sms-messages`);
