import { systemClock } from '../shared/clock.ts';
import { run } from './program.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const { argv, env, stdout, stderr } = process;
for (const stream of [stdout, stderr]) {
  // A reader that has had enough, such as `head`, must not stop the work halfway.
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

const code = await run(argv.slice(2), { env, stdin: () => process.stdin, stdout, stderr, clock: systemClock });
// After a failure, calls that are still being retried would keep the process alive.
stdout.write('', () => stderr.write('', () => process.exit(code)));
