import { answers, type Emulator, pythonWith, recordedSms, startPythonServer } from './python-env.ts';

const VERSION = '4.14.0';
const REQUIREMENTS = [
  `localstack-core[runtime]==${VERSION}`,
  // It sets no upper bounds, and uses parts of these two that their later versions removed.
  'cbor2==5.8.0',
  'pyOpenSSL==25.3.0',
  // Its web server imports this without declaring it.
  'service-identity==24.2.0',
];
// It installs on older ones, but its services use newer syntax.
const PYTHONS = ['3.13', '3.12'];
const HEALTH_PATH = '/_localstack/health';

/** SQS, SNS and EventBridge: from the LocalStack at `BMQ_LOCALSTACK_URL`, or else from one started without Docker. */
export async function startLocalStack(): Promise<Emulator> {
  const running = process.env.BMQ_LOCALSTACK_URL;
  if (running) {
    const endpoint = new URL(running).origin;
    if (!(await answers(endpoint + HEALTH_PATH))) throw new Error(`No LocalStack answers at ${endpoint}`);
    return { endpoint, stop: async () => {} };
  }
  return startPythonServer({
    python: await pythonWith(`localstack-${VERSION}`, REQUIREMENTS, PYTHONS),
    args: ['-m', 'localstack.runtime.main'],
    healthPath: HEALTH_PATH,
    env: (port, scratchDir) => ({
      // A rule target with a role makes LocalStack assume that role.
      SERVICES: 'sqs,sns,events,sts,iam',
      GATEWAY_LISTEN: `127.0.0.1:${port}`,
      LOCALSTACK_HOST: `127.0.0.1:${port}`,
      FILESYSTEM_ROOT: scratchDir,
      SQS_ENDPOINT_STRATEGY: 'path',
      SQS_DISABLE_CLOUDWATCH_METRICS: '1',
      DISABLE_EVENTS: '1',
      SKIP_SSL_CERT_DOWNLOAD: '1',
      // Otherwise it starts a DNS server and edits the host's network settings.
      DNS_ADDRESS: '0',
    }),
  });
}

export const localStackSms = ({ endpoint }: Emulator) => recordedSms(`${endpoint}/_aws/sns/sms-messages`);
