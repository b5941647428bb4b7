import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { addPair, arrival, until, verified } from '../e2e/steps.ts';
import { apiClient } from '../support/api-client.ts';
import { answers } from '../support/python-env.ts';
import { startReceiver } from '../support/receiver.ts';
import { freePortPair } from '../support/sandbox-process.ts';
import { USER_FILES } from './user-files.ts';

const ADMIN_KEY = 'package-test-key-0123456789';
const { devDependencies } = JSON.parse(await readFile('package.json', 'utf8'));
const scratchDir = await mkdtemp(join(tmpdir(), 'bmq-package-'));
afterAll(() => rm(scratchDir, { recursive: true, force: true }));

async function run(cwd, command, ...args) {
  const running = promisify(execFile)(command, args, { cwd, maxBuffer: 2 ** 26 });
  const { stdout } = await running.catch(({ message, stdout }) => Promise.reject(new Error(message + stdout)));
  return stdout.trim();
}

const install = (project, ...what) => run(project, 'npm', 'install', '--no-audit', '--no-fund', ...what);

/** Each answers with what to give to `npm install`. */
const WAYS = {
  async 'npm pack'() {
    const printed = await run('.', 'npm', 'pack', '--pack-destination', scratchDir);
    return join(scratchDir, printed.split('\n').at(-1));
  },
  /** Of the files as they are now, committed or not. */
  async 'a git URL'() {
    const repository = join(scratchDir, 'repository');
    const files = await run('.', 'git', 'ls-files', '--cached', '--others', '--exclude-standard');
    for (const file of files.split('\n').filter((each) => existsSync(each))) await cp(file, join(repository, file));
    await run(repository, 'git', 'init');
    await run(repository, 'git', 'add', '.');
    await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Test');
    return `git+file://${repository}`;
  },
};

describe.each(Object.keys(WAYS))('installed from %s', (way) => {
  const project = join(scratchDir, way.replaceAll(' ', '-'));

  beforeAll(async () => {
    await mkdir(project);
    for (const [file, text] of Object.entries({ 'package.json': '{"private": true}', ...USER_FILES })) {
      await writeFile(join(project, file), text);
    }
    await install(project, await WAYS[way]());
  });

  test('it brings neither the CDK nor a bundler', async () => {
    const installed = await readdir(join(project, 'node_modules'));
    expect(installed).toContain('bmq');
    expect(installed.filter((name) => /^(aws-cdk|constructs|esbuild|tsx|vite)/.test(name))).toEqual([]);
  });

  test('`bmq dev` delivers an event and serves the console', async () => {
    const [port, receiver] = await Promise.all([freePortPair(), startReceiver()]);
    const child = spawn(join(project, 'node_modules/.bin/bmq'), ['dev', '--port', String(port)], {
      cwd: project,
      env: { ...process.env, BMQ_ADMIN_KEY: ADMIN_KEY },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    onTestFinished(() => {
      child.kill('SIGKILL');
      receiver.close();
    });
    const bmq = apiClient({ url: `http://127.0.0.1:${port}`, adminKey: ADMIN_KEY, receiver, until });
    await until(() => child.exitCode !== null || answers(`${bmq.url}/healthz`));

    const shop = await addPair(bmq, 'order');
    await bmq.publish('order', 'order', { id: 1 });
    expect(verified(shop, await arrival(bmq, shop)).data).toEqual({ id: 1 });
    expect((await bmq.api('GET', '/')).text).toContain('<script');
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([0, null]);
  });

  test("the consumer's entries share their error classes", async () => {
    const dist = join(project, 'node_modules/bmq/dist');
    const files = (await readdir(dist)).filter((file) => file.startsWith('consumer'));
    const texts = await Promise.all(files.map((file) => readFile(join(dist, file), 'utf8')));
    expect(texts.join('').match(/\bPermanentError = class\b/g)).toHaveLength(1);
  });

  test('a strict project compiles against it, loads the consumer library and synthesizes a stack', async () => {
    const tools = ['aws-cdk-lib', 'constructs', 'typescript', '@types/node'];
    await install(project, ...tools.map((name) => `${name}@${devDependencies[name]}`));
    await run(project, 'node_modules/.bin/tsc');
    expect(await run(project, 'node', 'receiver.mjs')).toBe(Array(6).fill('function').join());

    await run(project, 'node', 'app.cjs');
    const assembly = join(project, 'cdk.out');
    const files = await readdir(assembly, { recursive: true });
    expect(files.filter((file) => /^asset\.\w+\/index\.mjs$/.test(file))).toHaveLength(5);
    expect(files.filter((file) => /^asset\.\w+\/console\/index\.html$/.test(file))).toHaveLength(1);
    expect(await readFile(join(assembly, 'Shop.template.json'), 'utf8')).toContain('Custom::BmqRunTimeResources');
  });
});
