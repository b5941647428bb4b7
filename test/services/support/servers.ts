import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

export interface Server {
  readonly url: string;
  stop(): Promise<void>;
}

const DEBIAN_POSTGRES = '/usr/lib/postgresql';

function program(name: string, debianPackage: string): string {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = [
    ...versions.map((one) => join(DEBIAN_POSTGRES, one, 'bin')),
    ...`${process.env.PATH}`.split(delimiter),
  ];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!found) throw new Error(`${name} was not found. On Debian: apt-get install ${debianPackage}`);
  return found;
}

async function unusedPort(): Promise<string> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const port = String((listener.address() as AddressInfo).port);
  await new Promise((resolve) => listener.close(resolve));
  return port;
}

/** Resolves, once the server says that it is ready, with a function that stops it and removes its folder. */
async function serve(path: string, args: string[], options: { cwd: string; uid?: number; gid?: number }) {
  const child = spawn(path, args, options);
  const exited = once(child, 'exit').finally(() => rmSync(options.cwd, { recursive: true, force: true }));
  const interrupt = () => child.kill('SIGINT');
  process.once('exit', interrupt);
  await new Promise<void>((resolve, reject) => {
    let log = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        log = `${log}${chunk}`.slice(-4_000);
        if (/ready to accept connections/i.test(log)) resolve();
      });
    }
    exited.then(() => reject(new Error(`${path} did not start:\n${log}`)), reject);
  });
  return async () => {
    process.off('exit', interrupt);
    interrupt();
    await exited;
  };
}

/** A new cluster with default settings, so commits wait for the disk. */
export async function startPostgres(): Promise<Server> {
  const [initdb, postgres] = [program('initdb', 'postgresql'), program('postgres', 'postgresql')];
  const cwd = mkdtempSync(join(tmpdir(), 'bmq-postgres-'));
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user) chownSync(cwd, user.uid, user.gid);
  const options = { cwd, ...user };
  execFileSync(initdb, ['-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '-N'], options);
  const port = await unusedPort();
  const stop = await serve(postgres, ['-D', 'data', '-h', '127.0.0.1', '-p', port, '-k', ''], options);
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, stop };
}

export async function startRedis(): Promise<Server> {
  const path = program('redis-server', 'redis-server');
  const port = await unusedPort();
  const cwd = mkdtempSync(join(tmpdir(), 'bmq-redis-'));
  const stop = await serve(path, ['--bind', '127.0.0.1', '--port', port, '--save', ''], { cwd });
  return { url: `redis://127.0.0.1:${port}`, stop };
}
