import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time.ts';
import type { Failure } from '../webhook/call-result.ts';
import { nextRetry } from './retry.ts';
import {
  type Attempt,
  compareProgress,
  type DeliveryState,
  isCancelled,
  isFinished,
  isInLine,
  isStale,
  mayHaveArrived,
  NO_PROGRESS,
  type Phase,
  type Progress,
  type Stop,
  withAttempt,
  withoutReply,
} from './state.ts';

/** What a worker wants to do with a delivery message. */
export type Intent =
  /** With `keepsPayload` even a first claim is a whole record, so that a second copy of its event sends the same body. */
  | { readonly to: 'send'; readonly owner: string; readonly leaseMs: number; readonly keepsPayload?: boolean }
  | { readonly to: 'delay'; readonly until: number }
  /** Its event is not to be sent before `until`. */
  | { readonly to: 'schedule'; readonly until: number }
  /** `horizonMs` is how long its remaining retries would take. */
  | { readonly to: 'block'; readonly horizonMs: number }
  | { readonly to: 'end'; readonly stop: Stop };

export interface Attempted {
  readonly kind: 'attempted';
  readonly owner: string;
  readonly attempt: Attempt;
  readonly failure?: Failure | undefined;
  readonly atMostOnce: boolean;
  /** It waited out its whole schedule behind an open circuit. */
  readonly wasLast: boolean;
  readonly scheduleSeconds: readonly number[];
  /** From 0 to 1, for the retry's jitter. */
  readonly random: number;
}

/** What can happen to a delivery. Each does no harm when it comes twice. */
export type Input =
  | { readonly kind: 'received'; readonly progress: Progress; readonly atMostOnce: boolean; readonly intent: Intent }
  | Attempted
  /** A delivery that has no record yet is to be sent: a correction, one of a replayed event, or one that `keepsOrder`. */
  | { readonly kind: 'start'; readonly keepsOrder?: boolean }
  /** Its gate has opened. `seen` is its progress when the caller read it. */
  | { readonly kind: 'release'; readonly seen: Progress }
  | { readonly kind: 'replay'; readonly seen: Progress; readonly keepsOrder?: boolean }
  /** `unlessCalled` leaves a delivery that may have arrived as it is. */
  | { readonly kind: 'stop'; readonly stop: Stop; readonly unlessCalled?: boolean | undefined }
  | { readonly kind: 'dead-lettered'; readonly progress: Progress }
  /** The scheduled run asks whether its message has been lost. */
  | { readonly kind: 'overdue' }
  /** Its data is being removed. It needs no record yet, and gets one, so that no copy of its message is sent. */
  | { readonly kind: 'erase' };

export interface Effects {
  /** A message to queue. It is queued before the new state is recorded, so that a crash in between loses nothing. */
  readonly enqueue?: { readonly progress: Progress; readonly dueAt: number };
  /** The worker holds the claim, and may call the merchant once the new state is recorded. */
  readonly call?: true;
}

export interface Transition {
  /** The same object if nothing changes. */
  readonly state: DeliveryState | undefined;
  readonly effects: Effects;
}

/** How soon a message looks again at a delivery that another worker has claimed. */
export const RECHECK_MS = 2 * SECOND_MS;
/** Ends a delivery whose calls go out, but whose results can never be recorded. */
export const MAX_INTERRUPTIONS = 8;
/** Longer than a crashed worker's batch stays invisible. It doubles with each requeue, since the lane may be behind. */
export const OVERDUE_AFTER_MS = 5 * MINUTE_MS;
export const MAX_REQUEUES = 20;
/** A wait of more than one SQS delay is spent in the table, which costs nothing, until this long before its end. */
const FAR_OFF_MS = 15 * MINUTE_MS;
const QUEUE_AHEAD_MS = 10 * MINUTE_MS;
/** How often the tick looks whether a delivery that is in line has been forgotten. The wait doubles up to the second. */
const LINE_CHECK_MS = { first: MINUTE_MS, longest: HOUR_MS } as const;

/** The one function that changes a delivery's state. `state` is undefined while the delivery has no record. */
export function transition(state: DeliveryState | undefined, input: Input, now: number): Transition {
  const unchanged = { state, effects: {} };
  if (state?.erasedAt !== undefined) {
    // A call that was under way is still logged.
    const after = input.kind === 'attempted' && attempted(state, input, now).state;
    return after ? { state: erased(after, state.erasedAt), effects: {} } : unchanged;
  }
  if (input.kind === 'erase') return { state: erased(state, now), effects: {} };
  if (input.kind === 'received') return isStale(input.progress, state) ? unchanged : received(state, input, now);
  if (input.kind === 'start') return state ? unchanged : started(state, NO_PROGRESS, input.keepsOrder, now);
  if (input.kind === 'dead-lettered') {
    if (isStale(input.progress, state) || state?.phase.is === 'blocked') return unchanged;
    // Nothing is queued now: what the worker failed on would most likely fail again at once.
    const waiting = state && !isFinished(state) ? state : delayed(state, input.progress, now, now).state;
    return { state: { ...waiting, overdueAt: overdueTime(now, waiting.requeues) }, effects: {} };
  }
  if (!state) return unchanged;

  const { phase, progress } = state;
  switch (input.kind) {
    case 'attempted':
      return attempted(state, input, now);
    case 'release':
      return phase.is === 'blocked' && compareProgress(progress, input.seen) === 0
        ? delayed({ ...state, requeues: undefined }, progress, now, now)
        : unchanged;
    case 'replay': {
      if (progress.generation > input.seen.generation || isCancelled(state) || isInLine(state)) return unchanged;
      const restart = { ...NO_PROGRESS, generation: progress.generation + 1 };
      // A call that is under way keeps its claim. The new message takes over when the call has ended.
      if (phase.is === 'sending') return { state, effects: { enqueue: { progress: restart, dueAt: now } } };
      return started({ ...state, interruptions: undefined, requeues: undefined }, restart, input.keepsOrder, now);
    }
    case 'stop': {
      const { stop, unlessCalled } = input;
      // A dead delivery is marked as outdated or cancelled too, or a recovery would send it.
      const overrides =
        stop.cause === 'cancelled' || (stop.cause === 'outdated' && phase.is === 'dead' && !phase.replacedBy);
      const applies = phase.is === 'dead' ? overrides && !isCancelled(state) : phase.is !== 'delivered';
      return applies && !(unlessCalled && mayHaveArrived(state)) ? ended(state, progress, stop, now) : unchanged;
    }
    case 'overdue': {
      const { overdueAt = Infinity, requeues = 0 } = state;
      if (now < overdueAt || (phase.is === 'sending' && now < phase.leaseUntil)) return unchanged;
      if (phase.is === 'delayed' && phase.isFarOff) return delayed(state, progress, phase.until, now);
      if (isInLine(state)) {
        const waitMs = Math.min(LINE_CHECK_MS.first * 2 ** (requeues + 1), LINE_CHECK_MS.longest);
        return { state: { ...state, requeues: requeues + 1, overdueAt: now + waitMs }, effects: {} };
      }
      if (requeues >= MAX_REQUEUES) {
        return ended(state, progress, { reason: `its queue message was lost or failed on ${requeues} times` }, now);
      }
      return {
        state: { ...state, requeues: requeues + 1, overdueAt: overdueTime(now, requeues + 1) },
        effects: { enqueue: { progress, dueAt: now } },
      };
    }
  }
}

/** A message that is not stale has reached a worker. */
function received(known: DeliveryState | undefined, input: Input & { kind: 'received' }, now: number): Transition {
  const { intent, atMostOnce } = input;
  if (known?.phase.is === 'sending' && now < known.phase.leaseUntil) {
    // A live claim says nothing about the outcome, so the message must not be dropped.
    return { state: known, effects: { enqueue: { progress: input.progress, dueAt: now + RECHECK_MS } } };
  }

  const isLevel = known !== undefined && compareProgress(input.progress, known.progress) === 0;
  const progress = isLevel ? known.progress : input.progress;
  const wasInterrupted = isLevel && known.phase.is === 'sending';
  const state = wasInterrupted ? { ...known, interruptions: (known.interruptions ?? 0) + 1 } : known;
  if (atMostOnce && progress.called) {
    const reason = wasInterrupted
      ? 'its outcome is unknown: the worker stopped during its one attempt'
      : 'it had been attempted when its type became at-most-once';
    return ended(state, progress, { reason }, now);
  }
  if (wasInterrupted && (state?.interruptions ?? 0) >= MAX_INTERRUPTIONS) {
    const reason = `its outcome is unknown: ${MAX_INTERRUPTIONS} attempts in a row could not be recorded`;
    return ended(state, progress, { reason }, now);
  }

  switch (intent.to) {
    case 'send': {
      const phase = { is: 'sending', owner: intent.owner, leaseUntil: now + intent.leaseMs } as const;
      // A first claim has no overdue time, and so needs no index entry: its event is still in the queue.
      const isRecord = state !== undefined || intent.keepsPayload;
      const overdueAt = isRecord ? (state?.overdueAt ?? overdueTime(phase.leaseUntil, 0)) : undefined;
      return {
        state: { ...moved(state, phase, { ...progress, called: true }, now), overdueAt },
        effects: { call: true },
      };
    }
    case 'delay': {
      const next = delayed(state, progress, intent.until, now);
      // One link in a chain of delayed messages, which the record need not follow.
      const isRecorded = isLevel && state?.phase.is === 'delayed' && intent.until < (state.overdueAt ?? 0);
      return isRecorded ? { ...next, state } : next;
    }
    case 'schedule': {
      // The step rises, so that a second copy of its event, with another time or with none, is stale.
      const next = { ...progress, step: progress.step + 1 };
      if (intent.until - now <= FAR_OFF_MS) return delayed(state, next, intent.until, now);
      const phase = { is: 'delayed', until: intent.until, isFarOff: true } as const;
      return { state: { ...moved(state, phase, next, now), overdueAt: intent.until - QUEUE_AHEAD_MS }, effects: {} };
    }
    case 'block':
      return blocked(state, { ...progress, giveUpAt: progress.giveUpAt ?? now + intent.horizonMs }, now);
    case 'end':
      return ended(state, progress, intent.stop, now);
  }
}

function attempted(before: DeliveryState, input: Attempted, now: number): Transition {
  const { phase, progress } = before;
  const { failure, attempt } = input;
  const logged = { ...before, attempts: withAttempt(before.attempts, attempt) };
  const state = { ...logged, interruptions: undefined, requeues: undefined };
  if (!failure)
    return { state: moved({ ...state, deliveredAt: now }, { is: 'delivered' }, progress, now), effects: {} };
  // It was discarded during the call, or another worker has taken over.
  if (phase.is !== 'sending' || phase.owner !== input.owner) return { state: logged, effects: {} };

  const dead = (why: string): Transition =>
    ended(state, { ...progress, failures: progress.failures + 1 }, { reason: `${why}: ${failure.error}` }, now);
  if (input.atMostOnce) return dead('its one attempt failed');
  if (failure.kind === 'reject') return dead('the receiver refused it for good');
  if (failure.kind === 'gone') return blocked(state, progress, now);
  if (input.wasLast) return dead('the endpoint was down for its whole retry schedule');
  const retry = nextRetry(input.scheduleSeconds, progress, failure.retryAfterMs, () => input.random);
  if (!retry) return dead('its retries ran out');
  const { delayMs, ...place } = retry;
  return delayed(state, { ...progress, ...place, step: progress.step + 1 }, now + delayMs, now);
}

type Before = DeliveryState | undefined;

function delayed(state: Before, progress: Progress, until: number, now: number): Transition & { state: DeliveryState } {
  return {
    state: { ...moved(state, { is: 'delayed', until }, progress, now), overdueAt: overdueTime(until, state?.requeues) },
    effects: { enqueue: { progress, dueAt: until } },
  };
}

/** One that keeps order gets in line, and is released when it is first. */
function started(state: Before, progress: Progress, keepsOrder: boolean | undefined, now: number): Transition {
  if (!keepsOrder) return delayed(state, progress, now, now);
  const inLine = moved(state, { is: 'blocked', isInLine: true }, { ...progress, step: progress.step + 1 }, now);
  return { state: { ...inLine, overdueAt: now + LINE_CHECK_MS.first }, effects: {} };
}

function blocked(state: Before, progress: Progress, now: number): Transition {
  return { state: moved(state, { is: 'blocked' }, { ...progress, step: progress.step + 1 }, now), effects: {} };
}

/** A replay that does not get through leaves a delivered message delivered. */
function ended(state: Before, progress: Progress, stop: Stop, now: number): Transition {
  const phase: Phase =
    state?.deliveredAt === undefined
      ? { is: 'dead', ...stop }
      : { is: 'delivered', reason: `its replay did not get through: ${stop.reason}` };
  return { state: moved(state, phase, progress, now), effects: {} };
}

/** One that had finished keeps its time, so that erasing it does not make it stay longer. */
function erased(before: Before, erasedAt: number): DeliveryState {
  const stop = { reason: 'it was erased', cause: 'erased' } as const;
  const state =
    before && isFinished(before)
      ? before
      : (ended(before, before?.progress ?? NO_PROGRESS, stop, erasedAt).state as DeliveryState);
  // With a cause it no longer counts among the deaths that someone should see to.
  const phase = state.phase.is === 'dead' ? { ...state.phase, cause: state.phase.cause ?? stop.cause } : state.phase;
  return { ...state, phase, attempts: state.attempts.map(withoutReply), erasedAt };
}

function moved(state: Before, phase: Phase, progress: Progress, now: number): DeliveryState {
  return { attempts: [], ...state, phase, progress, overdueAt: undefined, updatedAt: now };
}

function overdueTime(dueAt: number, requeues = 0): number {
  return dueAt + Math.min(OVERDUE_AFTER_MS * 2 ** requeues, DAY_MS);
}
