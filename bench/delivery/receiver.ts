import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

export interface Receiver {
  readonly url: string;
  arrived(): number;
  close(): Promise<unknown>;
}

const SOURCE = `
  const { parentPort, workerData: count } = require('node:worker_threads');
  const server = require('node:http').createServer({ keepAliveTimeout: 0 }, (request, response) => {
    request.resume().on('end', () => {
      Atomics.add(count, 0, 1);
      response.end();
    });
  });
  server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => parentPort.postMessage(server.address().port));
`;

/** Answers 200 at once, from a thread of its own, so that a busy sandbox cannot make it slow. */
export async function startReceiver(): Promise<Receiver> {
  const count = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(SOURCE, { eval: true, execArgv: [], workerData: count });
  const [port] = await once(worker, 'message');
  return { url: `http://127.0.0.1:${port}`, arrived: () => Atomics.load(count, 0), close: () => worker.terminate() };
}
