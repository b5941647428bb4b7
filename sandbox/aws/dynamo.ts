import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { ACCOUNT_ID, REGION } from './account.ts';
import type { Server } from './server.ts';

// Source text rather than a file, so that it needs no loader and survives bundling.
const WORKER_SOURCE = `
  const { parentPort, workerData } = require('node:worker_threads');
  // A read through the thread pool costs several times what the read itself does, and this thread has nothing else to do.
  require(workerData.levelPath).ClassicLevel.prototype._get = async function (key, options) {
    return this._getSync(key, options);
  };
  const server = require(workerData.dynalitePath)(workerData.options);
  server.keepAliveTimeout = 0;
  server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));
  parentPort.once('message', () => {
    server.close(() => process.exit());
    server.closeAllConnections();
  });
`;

/** Runs dynalite in a thread, where it has a core to itself and cannot outlive the process. Without a path, in memory. */
export async function startDynamo(path: string | undefined): Promise<Server> {
  const { resolve } = createRequire(import.meta.url);
  const worker = new Worker(WORKER_SOURCE, {
    eval: true,
    execArgv: [],
    env: { AWS_REGION: REGION, AWS_ACCOUNT_ID: ACCOUNT_ID },
    workerData: {
      dynalitePath: resolve('dynalite'),
      levelPath: resolve('classic-level'),
      options: { path, createTableMs: 0, updateTableMs: 0, deleteTableMs: 0 },
    },
  });
  const exited = new Promise((done) => worker.once('exit', done));
  const [port] = await once(worker, 'message');
  return {
    endpoint: `http://127.0.0.1:${port}`,
    async close() {
      worker.postMessage('close');
      await exited;
    },
  };
}
