export const EXIT = { ok: 0, failed: 1, badInput: 2, noApi: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Something wrong with one part of the input. */
export interface Fault {
  readonly line?: number | undefined;
  readonly field?: string | undefined;
  readonly message: string;
}

/** Ends a command with a message for its user. */
export class Failure extends Error {
  override readonly name = 'Failure';

  constructor(
    readonly exitCode: ExitCode,
    message: string,
    readonly faults: readonly Fault[] = [],
  ) {
    super(message);
  }
}

export function badInput(faults: readonly Fault[]): Failure {
  const byLine = faults.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return new Failure(EXIT.badInput, `Found ${counted(faults.length, 'error')}. Nothing was written.`, byLine);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
