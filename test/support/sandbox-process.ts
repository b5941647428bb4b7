import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { eventually } from './api-client.ts';

/** Listens on a loopback port until `close` is called. Rejects if it is taken. */
export async function occupy(port = 0) {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { port: server.address().port, close: () => once(server.close(), 'close') };
}

/** A free port whose successor is free too, below the range from which outgoing connections take theirs. */
export async function freePortPair() {
  for (;;) {
    const port = 20_000 + 2 * Math.floor(Math.random() * 5000);
    const held = await Promise.allSettled([occupy(port), occupy(port + 1)]);
    await Promise.all(held.map(({ value }) => value?.close()));
    if (held.every(({ value }) => value)) return port;
  }
}

/** Runs the `bmq` command of this checkout. */
export function runBmq(args, env = {}) {
  const child = spawn(process.execPath, ['scripts/bmq.mjs', ...args.map(String)], { env: { ...process.env, ...env } });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
    });
  }
  const exited = once(child, 'close').then(([code]) => code);
  return {
    exited,
    output: () => output,
    printed: (pattern) =>
      eventually(
        () => {
          if (child.exitCode !== null) throw new Error(`bmq ended before it printed ${pattern}:\n${output}`);
          return pattern.exec(output);
        },
        { timeoutMs: 50_000 },
      ),
    stop(signal = 'SIGINT') {
      child.kill(signal);
      return exited;
    },
  };
}
