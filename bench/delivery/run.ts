import { atMost, type Row, report } from '../support/report.ts';
import { measureBundle } from './bundle.ts';
import { cost, jobOf, total } from './cost.ts';
import { asBacklog, batchByBatch, FULL_BATCH, firstDeliveries, USUAL, withRig } from './loads.ts';
import { processor, processorTimes } from './processor.ts';
import type { RigOptions } from './rig.ts';
import { search } from './search.ts';
import { ways } from './ways.ts';

async function bundle(): Promise<Row[]> {
  const { bytes, importMs, baselineMs } = await measureBundle();
  const ratio = importMs / baselineMs;
  return [
    { figure: 'Deliver bundle', measured: `${(bytes / 1e6).toFixed(2)} MB`, target: atMost(1.2e6, bytes, '1.2 MB') },
    {
      figure: 'Its import time beside its SDK clients’ alone',
      measured: `${ratio.toFixed(2)} times (${Math.round(importMs)} against ${Math.round(baselineMs)} ms)`,
      target: atMost(1.3, ratio),
    },
  ];
}

function heapMb(): number {
  if (!globalThis.gc) throw new Error('Run this with node --expose-gc');
  globalThis.gc();
  return process.memoryUsage().heapUsed / 1e6;
}

/** The heap is the whole process's, with up to 20 workers in it, once the queues are empty again. */
async function atScale(
  size: RigOptions,
  events: number,
  isBacklog: boolean,
): Promise<{ dollars: number; heapMb: number }> {
  const { full } = await processorTimes();
  return withRig(size, async (rig) => {
    const before = heapMb();
    await firstDeliveries(rig, size);
    const usage = await (isBacklog ? asBacklog(rig, events) : batchByBatch(rig, events, FULL_BATCH));
    return { dollars: total(jobOf(usage, events, full)), heapMb: heapMb() - before };
  });
}

async function scale(): Promise<Row[]> {
  const pairs = {
    '1,000 to 10,000 merchants': (times: number) => atScale({ ...USUAL, merchants: 1000 * times }, 10_000, false),
    '10 to 100 types': (times: number) => atScale({ ...USUAL, types: 10 * times }, 10_000, false),
    'A backlog of 10,000 to 100,000': (times: number) => atScale(USUAL, 10_000 * times, true),
  };
  const rows: Row[] = [];
  for (const [name, measure] of Object.entries(pairs)) {
    const [small, large] = [await measure(1), await measure(10)];
    const met = Math.abs(large.dollars / small.dollars - 1) <= 0.2;
    rows.push(
      {
        figure: `${name}: per million`,
        measured: `$${small.dollars.toFixed(2)} to $${large.dollars.toFixed(2)}`,
        target: { text: 'within 20%', met },
      },
      {
        figure: '… heap kept after the run',
        measured: `${small.heapMb.toFixed(1)} to ${large.heapMb.toFixed(1)} MB`,
        target: atMost(10, large.heapMb - small.heapMb, '10 MB more'),
      },
    );
  }
  return rows;
}

const PARTS = { processor, cost, bundle, scale, search, ways };
const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(', ')}.`);

const rows: Row[] = [];
for (const [name, measure] of Object.entries(PARTS).filter(([name]) => chosen.length === 0 || chosen.includes(name))) {
  console.error(`Measuring ${name}`);
  rows.push(...(await measure()));
}
report(rows);
