// Inserts into a real PostgreSQL, one row per statement against the adaptive batcher, with the same pool and callers.
import { availableParallelism, cpus } from 'node:os';
import { Pool } from 'pg';
import { createBatcher } from '../../consumer/consumer.ts';
import { startPostgres } from '../../test/services/support/servers.ts';

const CALLERS = 200;
const ROWS = 20_000;
const ROUNDS = 5;
const IDLE_SAMPLES = 500;
const MIN_SPEED_UP = 5;
const MAX_ADDED_MS = 5;

type Insert = (note: string) => Promise<unknown>;

function percentile(samples: number[], fraction: number): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length * fraction)] ?? Number.NaN;
}

async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function rowsPerSecond(pool: Pool, insert: Insert): Promise<number> {
  await pool.query('TRUNCATE events');
  let sent = 0;
  async function caller(): Promise<void> {
    while (sent < ROWS) await insert(`order ${sent++}`);
  }
  const tookMs = await elapsedMs(() => Promise.all(Array.from({ length: CALLERS }, caller)));
  const { rows } = await pool.query('SELECT count(*)::int AS stored FROM events');
  if (rows[0].stored !== ROWS) throw new Error(`${rows[0].stored} rows were stored, not ${ROWS}`);
  return (ROWS / tookMs) * 1_000;
}

async function measure(pool: Pool): Promise<boolean> {
  await pool.query('CREATE TABLE events (id bigserial PRIMARY KEY, note text NOT NULL)');
  const batcher = createBatcher({
    async run(notes: string[]) {
      await pool.query('INSERT INTO events (note) SELECT unnest($1::text[])', [notes]);
    },
  });
  const side = (insert: Insert) => ({ insert, rates: [] as number[], idleMs: [] as number[] });
  const single = side((note) => pool.query('INSERT INTO events (note) VALUES ($1)', [note]));
  const batched = side(batcher.add);

  // The two take turns, so that other load on the machine falls on both.
  for (let round = 0; round < ROUNDS; round++) {
    for (const { insert, rates } of [single, batched]) rates.push(await rowsPerSecond(pool, insert));
  }
  for (let sample = 0; sample < IDLE_SAMPLES; sample++) {
    for (const { insert, idleMs } of [single, batched]) idleMs.push(await elapsedMs(() => insert('alone')));
  }

  const figures = ({ rates, idleMs }: typeof single) => ({
    'rows/s': Math.round(percentile(rates, 0.5)),
    'idle p50 ms': Number(percentile(idleMs, 0.5).toFixed(2)),
    'idle p99 ms': Number(percentile(idleMs, 0.99).toFixed(2)),
  });
  const speedUp = percentile(batched.rates, 0.5) / percentile(single.rates, 0.5);
  const addedMs = percentile(batched.idleMs, 0.5) - percentile(single.idleMs, 0.5);
  const { rows } = await pool.query('SHOW server_version');
  console.log(
    `${availableParallelism()} x ${cpus()[0]?.model}, Node ${process.version}, PostgreSQL ${rows[0].server_version}`,
  );
  console.table({ single: figures(single), batched: figures(batched) });
  console.log(`Under load: ${speedUp.toFixed(1)} times as fast (target: at least ${MIN_SPEED_UP})`);
  console.log(`When idle: ${addedMs.toFixed(2)} ms added (target: under ${MAX_ADDED_MS})`);
  return speedUp >= MIN_SPEED_UP && addedMs < MAX_ADDED_MS;
}

const server = await startPostgres();
const pool = new Pool({ connectionString: server.url });
try {
  process.exitCode = (await measure(pool)) ? 0 : 1;
} finally {
  // Connections that are still closing see the server stop.
  pool.on('error', () => {});
  await pool.end();
  await server.stop();
}
