import { writeFileSync } from 'node:fs';
import { type Row, report } from '../support/report.ts';
import { latencyChart } from './chart.ts';
import {
  allowedP99,
  burst,
  hangingMerchants,
  type Latencies,
  QUIET_MS,
  slowMerchants,
  withoutDegradation,
} from './scenarios.ts';

const ms = (value: number): string => (value < 1000 ? `${Math.round(value)} ms` : `${(value / 1000).toFixed(1)} s`);

function within(figure: string, value: number, limitMs: number): Row {
  return { figure, measured: ms(value), target: { text: `at most ${ms(limitMs)}`, met: value <= limitMs } };
}

function staysQuiet(figure: string, { quietP99, troubleP99 }: Latencies): Row {
  return {
    ...within(figure, troubleP99, allowedP99(quietP99)),
    measured: `${ms(troubleP99)} (quiet: ${ms(quietP99)})`,
  };
}

async function play<Result>(name: string, scenario: () => Promise<Result>): Promise<Result> {
  console.error(`Playing: ${name}`);
  return scenario();
}

const slow = await play('five slow merchants', slowMerchants);
const off = await play('the same without degradation', withoutDegradation);
const hanging = await play('five hanging merchants', hangingMerchants);
const flood = await play('a burst from one merchant', burst);

const worse = off.healthy.troubleP99 / slow.healthy.troubleP99;
const all = [slow, off, hanging, flood];
const [lost, duplicated] = [all.map((run) => run.lost), all.map((run) => run.duplicated)];

report([
  within('5 answer after 2 s: all degraded after', slow.degradedAfterMs, 5000),
  staysQuiet('… healthy p99 from 10 s on', slow.healthy),
  { figure: '… healthy worst in the first 10 s', measured: ms(slow.healthy.onsetWorst) },
  within('… all back in the regular lane after', slow.recoveredAfterMs, 30_000),
  {
    figure: 'Degradation off: healthy p99 from 10 s on',
    measured: `${ms(off.healthy.troubleP99)}, ${Math.round(worse)} times worse`,
    target: { text: 'at least 10 times', met: worse >= 10 },
  },
  { figure: '… healthy worst in the first 10 s', measured: ms(off.healthy.onsetWorst) },
  staysQuiet('… a key account’s p99 meanwhile', off.keyAccount),
  staysQuiet('5 hang until the timeout: healthy p99 from 10 s on', hanging.healthy),
  within('… a sixth merchant’s retries, late at worst by', hanging.retryLateMs, 2000),
  { figure: 'A burst of 5,000: the others’ p99', measured: `${ms(flood.worstP99)}, for ${flood.lastedSeconds} s` },
  {
    figure: 'Lost; duplicated, in each scenario',
    measured: `${lost.join(', ')}; ${duplicated.join(', ')}`,
    target: { text: 'none', met: [...lost, ...duplicated].every((count) => count === 0) },
  },
]);

const lines = [
  { label: 'Degradation off', colour: '#c2410c', values: off.healthy.bySecond() },
  { label: 'Degradation on (default)', colour: '#0369a1', values: slow.healthy.bySecond() },
];
writeFileSync('docs/isolation.svg', latencyChart(lines, QUIET_MS / 1000));
