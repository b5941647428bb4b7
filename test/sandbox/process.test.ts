import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, it } from 'vitest';
import { apiClient, eventually } from '../support/api-client.ts';
import { startReceiver } from '../support/receiver.ts';
import { freePortPair, occupy, runBmq } from '../support/sandbox-process.ts';

const scratch = mkdtempSync(join(tmpdir(), 'bmq-test-'));
const started = [];
afterAll(async () => {
  await Promise.all(started.map((sandbox) => sandbox.stop('SIGKILL')));
  rmSync(scratch, { recursive: true });
});

function dev(port, folder, flags = [], env = {}) {
  const sandbox = runBmq(['dev', '--port', port, '--data', join(scratch, folder), ...flags], env);
  started.push(sandbox);
  return sandbox;
}

describe.concurrent('bmq dev', () => {
  it('delivers every accepted event after a kill -9 and a restart on the same folder', async () => {
    const receiver = await startReceiver();
    const port = await freePortPair();
    const first = dev(port, 'killed');
    const [, adminKey] = await first.printed(/Admin key +(\S+)/);
    const bmq = apiClient({ url: `http://127.0.0.1:${port}`, adminKey, receiver });
    await bmq.addType('order');
    const shop = await bmq.addMerchant('shop', { respond: () => 'hang' });
    await bmq.publishMany('order', 'shop', 300);
    await eventually(() => shop.requests.length > 0);
    await first.stop('SIGKILL');

    shop.respond = () => 200;
    const second = dev(port, 'killed');
    await eventually(() => new Set(shop.accepted.map(({ id }) => id)).size === 300, { timeoutMs: 55_000 });
    await eventually(async () => (await bmq.deliveries('shop', { status: 'delivered' })).length === 300);
    expect(await second.stop()).toBe(0);
    receiver.close();
  });

  it('runs the demo, says plainly when its folder or a port is taken, and stops cleanly', async () => {
    const port = await freePortPair();
    const env = { BMQ_ADMIN_KEY: 'given-key-0123456789' };
    const demo = dev(port, 'demo', ['--demo'], env);
    const [curl] = await demo.printed(/curl .*/);
    const { stdout } = await promisify(execFile)('sh', ['-c', curl], { env: { PATH: process.env.PATH, ...env } });
    await demo.printed(new RegExp(`delivered +healthy-grocer +newOrder +${JSON.parse(stdout).id}`));
    expect(demo.output()).not.toContain(env.BMQ_ADMIN_KEY);

    const sameFolder = dev(await freePortPair(), 'demo');
    expect([await sameFolder.exited, sameFolder.output()]).toEqual([
      1,
      expect.stringMatching(/^The folder .* is in use by another sandbox\..*\n$/),
    ]);
    const taken = await occupy(await freePortPair());
    const samePort = dev(taken.port, 'other');
    expect([await samePort.exited, samePort.output()]).toEqual([
      1,
      expect.stringMatching(/^Port \d+ is already in use\..*\n$/),
    ]);
    await taken.close();

    expect([await demo.stop(), demo.output()]).toEqual([0, expect.stringMatching(/has stopped\.\n$/)]);
  });

  it('serves the example merchant of the consumer library', async () => {
    const port = await freePortPair();
    const [, BMQ_KEY] = await dev(port, 'example').printed(/Admin key +(\S+)/);
    const env = { ...process.env, BMQ_KEY, BMQ_URL: `http://127.0.0.1:${port}` };
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--import', 'tsx', 'examples/consumer/merchant.ts'],
      { env },
    );
    for (const line of ['order 9007199254740993: tea', 'order 1002 again', 'order 1002: dumplings'])
      expect(stdout).toContain(line);
  });
});
