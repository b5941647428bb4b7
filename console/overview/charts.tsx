import { AreaChart, ChartTooltip } from '@mantine/charts';
import { Box, SimpleGrid, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Timeseries } from '../../shared/api/diagnostics.ts';
import { counted, formatCount, formatMs, formatShare } from '../ui/format.ts';

const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short' });
const exactClock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const MIN_STEPS = 12;

function Swatch({ color }: { color: string }): ReactNode {
  return (
    <Box component="span" display="inline-block" w={8} h={8} bdrs={2} bg={`${color}.6`} ml={color === 'teal' ? 0 : 8} />
  );
}

export default function Charts({ series: { items, stepSeconds, to } }: { series: Timeseries }): ReactNode {
  // In a new deployment the first minutes would otherwise be a sliver at the edge.
  const firstBusy = items.findIndex(({ attempts }) => attempts > 0);
  const start = Math.max(0, Math.min(firstBusy - 1, items.length - MIN_STEPS));
  const quietUntil = start > 0 && items[firstBusy]?.at;
  const points = items.slice(start).map(({ at, attempts, failures, p50Ms, p99Ms }) => {
    // The last step is still filling, and would look like a drop if it were counted as a whole one.
    const seconds = Math.min(stepSeconds, (Date.parse(to) - Date.parse(at)) / 1000);
    const failed = attempts > 0 ? failures / attempts : null;
    return { at, rate: seconds < stepSeconds / 2 ? null : (attempts * 60) / seconds, failed, p50Ms, p99Ms };
  });
  const axisClock = points.length * stepSeconds < 300 ? exactClock : clock;
  const attempts = items.reduce((sum, item) => sum + item.attempts, 0);
  const failures = items.reduce((sum, item) => sum + item.failures, 0);
  const latest = items.findLast(({ p50Ms }) => p50Ms !== null);

  const charts = [
    {
      title: 'Throughput',
      figure: counted(attempts, 'attempt'),
      note: `Charted per minute${quietUntil ? `. None before ${clock.format(new Date(quietUntil))}` : ''}`,
      series: [{ name: 'rate', label: 'Attempts per minute', color: 'indigo.5' }],
      format: formatCount,
      tick: (value: number) => compact.format(value),
    },
    {
      title: 'Failure rate',
      figure: attempts > 0 ? formatShare(failures / attempts) : '–',
      note: counted(failures, 'failed attempt'),
      series: [{ name: 'failed', label: 'Failed', color: 'red.6' }],
      format: formatShare,
    },
    {
      title: 'Latency',
      figure: latest ? formatMs(latest.p50Ms ?? 0) : '–',
      note: (
        <>
          <Swatch color="teal" /> Median, latest <Swatch color="orange" /> 99% within{' '}
          {latest ? formatMs(latest.p99Ms ?? 0) : '–'}
        </>
      ),
      series: [
        { name: 'p99Ms', label: '99% within', color: 'orange.6' },
        { name: 'p50Ms', label: 'Median', color: 'teal.6' },
      ],
      format: formatMs,
    },
  ];

  return (
    <SimpleGrid cols={{ base: 1, sm: 3 }}>
      {charts.map(({ title, figure, note, series, format, tick = format }) => (
        <section key={title} className="panel" aria-label={title} style={{ padding: '1rem' }}>
          <Text component="h2" size="sm" fw={550} c="dimmed">
            {title}
          </Text>
          <Text fz={24} fw={620} lh={1.4}>
            {figure}
          </Text>
          <Text size="xs" c="dimmed" mb="md">
            {note}
          </Text>
          <AreaChart
            h={140}
            data={points}
            dataKey="at"
            series={series}
            valueFormatter={format}
            curveType="monotone"
            connectNulls={false}
            dotProps={{ r: 1, strokeWidth: 0 }}
            tickLine="none"
            strokeDasharray="3 4"
            xAxisProps={{ minTickGap: 40, tickFormatter: (at) => axisClock.format(new Date(at)) }}
            tooltipProps={{
              position: { y: series.length * -28 - 56 },
              content: ({ label, payload }) => (
                <ChartTooltip
                  label={label && exactClock.format(new Date(label))}
                  payload={payload}
                  series={series}
                  valueFormatter={format}
                />
              ),
            }}
            yAxisProps={{ width: 52, tickCount: 3, tickFormatter: (value) => tick(value).replace(' ', '\u00a0') }}
            areaChartProps={{ title: `${title} over time`, margin: { top: 8, right: 6 } }}
          />
        </section>
      ))}
    </SimpleGrid>
  );
}
