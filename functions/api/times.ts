import { isoTime } from '../../shared/domain/time.ts';

interface Versioned<Time> {
  readonly version: number;
  readonly createdAt: Time;
  readonly updatedAt: Time;
}

export function optionalTime(epochMs: number | undefined): string | undefined {
  return epochMs === undefined ? undefined : isoTime(epochMs);
}

export function versionedView({ version, createdAt, updatedAt }: Versioned<number>): Versioned<string> {
  return { version, createdAt: isoTime(createdAt), updatedAt: isoTime(updatedAt) };
}

export function nextVersion(current: Versioned<number> | undefined, now: number): Versioned<number> {
  return { version: (current?.version ?? 0) + 1, createdAt: current?.createdAt ?? now, updatedAt: now };
}
