import { PermanentError } from '../core/errors.ts';
import { createGuard, type Guard } from './guard.ts';

export type Version = number | bigint | string;

/** A version that counts up by one, or the old and the new version where numbers may be skipped. */
export type VersionStep = Version | { readonly from: Version | null; readonly to: Version };

export interface VersionGuardOptions {
  /** @default 'version' */
  readonly column?: string;
  /** The version that creates a row. @default 1 */
  readonly firstVersion?: number;
}

function toBigInt(version: Version): bigint {
  const exact = typeof version === 'number' ? Number.isSafeInteger(version) : /^\s*-?\d{1,38}\s*$/.test(`${version}`);
  if (!exact) throw new PermanentError(`A version must be a whole number, not ${JSON.stringify(String(version))}`);
  return BigInt(version);
}

/** Applies every update, one after the other. */
export function versionGuard({ column = 'version', firstVersion = 1 }: VersionGuardOptions = {}): Guard<VersionStep> {
  const beforeFirst = BigInt(firstVersion) - 1n;

  function ends(step: VersionStep): [from: bigint, to: bigint] {
    if (typeof step !== 'object' || step === null) return [toBigInt(step) - 1n, toBigInt(step)];
    return [step.from === null ? beforeFirst : toBigInt(step.from), toBigInt(step.to)];
  }

  return createGuard(column, (step) => {
    const [from, to] = ends(step);
    if (from < beforeFirst) throw new PermanentError(`Version ${from + 1n} is below firstVersion, ${firstVersion}`);
    if (to <= from) throw new PermanentError(`The new version, ${to}, must be above the old one, ${from}`);
    return {
      value: to,
      against(stored) {
        const current = stored === undefined ? beforeFirst : BigInt(stored);
        if (current === to) return 'duplicate';
        if (current === from) return 'applied';
        return current < from ? 'gap' : 'stale';
      },
    };
  });
}
