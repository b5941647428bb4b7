import type { Job } from '../../shared/domain/job.ts';
import type { Observer } from './observer.ts';
import { bookingRate, type Plan } from './plan.ts';
import { RateLimiter } from './rate-limiter.ts';
import type { DeliverRuntime } from './runtime.ts';

interface Planned {
  readonly job: Job;
  readonly plan: Plan;
}

type Sending = Planned & { readonly plan: Extract<Plan, { action: 'send' }> };

/** Each call holds a socket, and Lambda has 1,024 file descriptors. */
const MAX_CALLS_PER_BATCH = 250;

/**
 * The part of the decision that needs other workers' agreement: who gets an open circuit's probe, and who fits under an
 * endpoint's rate limit. Answers with each job's final plan. An endpoint that has neither costs no call.
 */
export function admit(runtime: DeliverRuntime, observer: Observer, planned: readonly Planned[]): Promise<Plan>[] {
  const byEndpoint = new Map<string, Sending[]>();
  const overflow = new Set<Planned>();
  for (const [count, sending] of planned.filter((entry): entry is Sending => entry.plan.action === 'send').entries()) {
    const key = endpointKey(sending.job);
    if (count < MAX_CALLS_PER_BATCH) byEndpoint.set(key, [...(byEndpoint.get(key) ?? []), sending]);
    else overflow.add(sending);
  }
  const changes = new Map([...byEndpoint].map(([key, group]) => [key, holdBack(runtime, observer, group)]));

  return planned.map(async (entry): Promise<Plan> => {
    if (entry.plan.action !== 'send') return entry.plan;
    if (overflow.has(entry)) return { action: 'wait', until: runtime.clock.now() };
    return (await changes.get(endpointKey(entry.job)))?.get(entry) ?? entry.plan;
  });
}

function endpointKey({ delivery }: Job): string {
  return `${delivery.merchantId}#${delivery.endpointId}`;
}

/** New plans for those of one endpoint's jobs that may not be sent now. */
async function holdBack(
  runtime: DeliverRuntime,
  observer: Observer,
  group: readonly Sending[],
): Promise<Map<Planned, Plan>> {
  const held = new Map<Planned, Plan>();
  const [probe, ...others] = group
    .filter(({ plan }) => plan.as === 'probe')
    .sort((a, b) => a.job.failures - b.job.failures);
  const parked = probe && !(await observer.takeProbe(probe.job)) ? [probe, ...others] : others;
  for (const entry of parked) held.set(entry, { action: 'park', reason: 'circuit-open', target: entry.plan.target });

  const going = group.filter((entry) => !held.has(entry));
  if (!going[0]) return held;
  const { target, throttledUntil } = going[0].plan;
  if (target.endpoint.rateLimitPerSecond === undefined && throttledUntil === undefined) return held;

  const rate = bookingRate(target.endpoint);
  const limiter = new RateLimiter(runtime, endpointKey(going[0].job), rate);
  const book = async (entries: readonly Sending[], earliest?: number): Promise<void> => {
    const times = await limiter.book(entries.length, earliest);
    for (const [index, entry] of entries.entries()) {
      const until = times[index] ?? 0;
      if (earliest !== undefined || until > runtime.clock.now())
        held.set(entry, { action: 'wait', until, bookedAtRate: rate });
    }
  };
  if (throttledUntil !== undefined) {
    await book(going, throttledUntil);
    return held;
  }
  await book(going.filter(({ job }) => job.bookedAtRate !== rate));
  const due = going.filter((entry) => !held.has(entry));
  await book(due.slice(await limiter.pass(due.length)), runtime.clock.now() + 1);
  return held;
}
