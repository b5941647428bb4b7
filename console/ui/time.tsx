import { type ReactNode, useSyncExternalStore } from 'react';
import { formatAgo, formatMoment } from './format.ts';

const ticks = new EventTarget();
let tickCount = 0;
setInterval(() => {
  tickCount++;
  ticks.dispatchEvent(new Event('tick'));
}, 5000);

function subscribe(listener: () => void): () => void {
  ticks.addEventListener('tick', listener);
  return () => ticks.removeEventListener('tick', listener);
}

export function Ago({ at }: { at: string }): ReactNode {
  useSyncExternalStore(subscribe, () => tickCount);
  return (
    <time dateTime={at} title={formatMoment(at)} style={{ whiteSpace: 'nowrap' }}>
      {formatAgo(at, Date.now())}
    </time>
  );
}
