import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';

export interface Receiver {
  readonly url: string;
  /** Needs a full TLS handshake for each call. */
  readonly tlsUrl: string;
  readonly certificateFile: string;
  /** How many calls it has answered with 200. */
  arrived(): number;
  /** How many items those calls held, if they were batches. */
  items(): number;
  /** Answers this many of the next calls with 503. */
  refuseNext(calls: number): void;
  close(): Promise<unknown>;
}

const SOURCE = `
  const { once } = require('node:events');
  const { parentPort, workerData: { counts, key, cert, latencyMs } } = require('node:worker_threads');
  const answer = (headers) => (request, response) => {
    const isBatch = request.headers['webhook-id']?.startsWith('batch_');
    const chunks = [];
    request.on('data', (chunk) => isBatch && chunks.push(chunk)).on('end', async () => {
      if (latencyMs) await require('node:timers/promises').setTimeout(latencyMs);
      if (isBatch) Atomics.add(counts, 2, JSON.parse(Buffer.concat(chunks)).items.length);
      const refuses = Atomics.load(counts, 1) > 0;
      Atomics.add(counts, refuses ? 1 : 0, refuses ? -1 : 1);
      response.writeHead(refuses ? 503 : 200, headers).end();
    });
  };
  const secureOptions = require('node:crypto').constants.SSL_OP_NO_TICKET;
  const servers = [
    require('node:http').createServer({ keepAliveTimeout: 0 }, answer({})),
    require('node:https').createServer({ key, cert, secureOptions }, answer({ connection: 'close' })),
  ];
  Promise.all(servers.map((server) => once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening')))
    .then(() => parentPort.postMessage(servers.map((server) => server.address().port)));
`;

const NEW_CERTIFICATE =
  'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';

/** Answers after `latencyMs`, from a thread of its own, so that a busy sandbox cannot make it slow. */
export async function startReceiver(dir: string, latencyMs = 0): Promise<Receiver> {
  execFileSync('openssl', NEW_CERTIFICATE.split(' '), { cwd: dir, stdio: 'pipe' });
  const [key, cert] = ['key.pem', 'cert.pem'].map((file) => readFileSync(join(dir, file), 'utf8'));
  const counts = new Int32Array(new SharedArrayBuffer(12));
  const worker = new Worker(SOURCE, { eval: true, execArgv: [], workerData: { counts, key, cert, latencyMs } });
  const [[port, tlsPort]] = await once(worker, 'message');
  return {
    url: `http://127.0.0.1:${port}`,
    tlsUrl: `https://127.0.0.1:${tlsPort}`,
    certificateFile: join(dir, 'cert.pem'),
    arrived: () => Atomics.load(counts, 0),
    items: () => Atomics.load(counts, 2),
    refuseNext: (calls) => void Atomics.store(counts, 1, calls),
    close: () => worker.terminate(),
  };
}
