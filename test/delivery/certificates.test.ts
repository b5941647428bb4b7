import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { AUTHORITY, useCertificates } from '../support/certificates.ts';

const { dir, read, issue } = useCertificates();

/** In a process of its own, since Node reads its trusted roots only at the start. */
const CALLER = `
  import { systemClock } from './shared/clock.ts';
  import { Sender } from './shared/http/sender.ts';
  import { MESSAGE } from './test/support/messages.ts';
  const lookup = (_host, _options, callback) => callback(null, [{ address: '127.0.0.1', family: 4 }]);
  const sender = new Sender('loopback', systemClock, { lookup });
  for (const url of process.argv.slice(1)) {
    const endpoint = { url, secret: 'whsec_c2VjcmV0', oldSecrets: [] };
    const { failure } = await sender.call(endpoint, MESSAGE, { timeoutMs: 10000, atMostOnce: true });
    console.log(failure?.error ?? 'delivered');
  }`;

it('sends only to a server whose certificate holds, and tells the others what to fix', async () => {
  const shop = 'subjectAltName=DNS:shop.example';
  issue('root', undefined, AUTHORITY);
  issue('intermediate', 'root', AUTHORITY);
  issue('good', 'intermediate', shop);
  issue('own', undefined, shop);

  const requests = [];
  async function serve(...chain) {
    const cert = chain.map((name) => read(`${name}.pem`)).join('');
    const server = createServer({ cert, key: read(`${chain[0]}.key`) }, ({ socket }, response) => {
      requests.push({ name: socket.servername, isResumed: socket.isSessionReused() });
      response.end();
    });
    onTestFinished(() => server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return `https://shop.example:${server.address().port}/`;
  }
  const [whole, incomplete] = [await serve('good', 'intermediate'), await serve('good')];
  const [otherName, address] = ['other.example', '127.0.0.1'].map((host) => whole.replace('shop.example', host));
  const cases = [
    [whole, 'delivered'],
    [whole, 'delivered'],
    ...Array(2).fill([
      incomplete,
      'incomplete certificate chain: the server must also send its intermediate certificates',
    ]),
    ...[otherName, otherName, address].map((url) => [url, "the certificate is for another host name than the URL's"]),
    [await serve('own'), 'the certificate is self-signed: use one from a public authority, or set tls.ca'],
  ];

  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--import', 'tsx', '--input-type=module', '--eval', CALLER, ...cases.map(([url]) => url)],
    { env: { ...process.env, NODE_EXTRA_CA_CERTS: join(dir, 'root.pem') } },
  );
  expect(stdout.trim().split('\n')).toEqual(cases.map(([, result]) => result));
  expect(requests).toEqual([false, true].map((isResumed) => ({ name: 'shop.example', isResumed })));
});
