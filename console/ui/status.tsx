import type { ReactNode } from 'react';
import { inWords } from './format.ts';
import type { Tone } from './states.tsx';

const STATES: Readonly<Record<Exclude<Tone, 'neutral'>, readonly string[]>> = {
  good: ['active', 'delivered', 'done', 'healthy', 'recovered', 'resolved', 'sent'],
  warn: [
    'capped',
    'degraded',
    'draining',
    'no-subscriber',
    'replay-failed',
    'retrying',
    'slow',
    'throttled',
    'unknown',
  ],
  bad: ['circuit-open', 'dead', 'dead-letter', 'disabled', 'failed', 'failing', 'open', 'over-limit', 'rejected'],
  info: [
    'held',
    'in-line',
    'key-account',
    'paused',
    'pending',
    'provisioning',
    'replaying',
    'rolling-out',
    'routed',
    'running',
    'scheduled',
    'sending',
  ],
};

export function Status({ is, children }: { is: string; children?: ReactNode }): ReactNode {
  const tone = Object.entries(STATES).find(([, states]) => states.includes(is))?.[0] ?? 'neutral';
  return (
    <span className="status" data-tone={tone}>
      {children ?? inWords(is)}
    </span>
  );
}

/** One for each state that holds. */
export function Statuses({ of }: { of: Record<string, unknown> }): ReactNode {
  return (
    <span style={{ display: 'inline-flex', flexWrap: 'wrap', gap: 4 }}>
      {Object.entries(of).map(([state, holds]) => !!holds && <Status key={state} is={state} />)}
    </span>
  );
}
