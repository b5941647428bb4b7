import type { Log } from '../../shared/log.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

export const FAULTS_ONLY: Log = {
  debug: () => undefined,
  info: () => undefined,
  warn: console.error,
  error: console.error,
};
