import { randomUUID } from 'node:crypto';
import { Documents } from '../../../shared/aws/documents.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';

interface LockState {
  readonly owner?: string;
  readonly until: number;
  /** When the last pass that ran to its end began. */
  readonly doneAsOf: number;
}

const KEY = { pk: 'reconcile-lock', sk: '-' };
const LEASE_MS = 30_000;
const RENEW_AFTER_MS = 3000;

/** One reconciler at a time: creating a mapping has no idempotency token, and make before break needs an order. */
export class ReconcileLock {
  readonly #documents: Documents;
  readonly #owner = randomUUID();
  #renewedAt = 0;

  constructor(private readonly runtime: Runtime) {
    this.#documents = new Documents(runtime);
  }

  /** `done` if a pass that began after `asOf` has already run. That pass has asked for its own follow-up. */
  async acquire(asOf: number): Promise<'acquired' | 'busy' | 'done'> {
    const now = this.runtime.clock.now();
    const { after } = await this.#documents.update<LockState>(KEY, (state) =>
      state && (state.doneAsOf > asOf || state.until > now)
        ? state
        : { owner: this.#owner, until: now + LEASE_MS, doneAsOf: state?.doneAsOf ?? 0 },
    );
    this.#renewedAt = now;
    if (after?.owner === this.#owner) return 'acquired';
    return after && after.doneAsOf > asOf ? 'done' : 'busy';
  }

  async keep(): Promise<void> {
    const now = this.runtime.clock.now();
    if (now - this.#renewedAt < RENEW_AFTER_MS) return;
    if ((await this.#ifOwned((state) => ({ ...state, until: now + LEASE_MS })))?.owner !== this.#owner) {
      throw new Error('Another reconciler has taken over');
    }
    this.#renewedAt = now;
  }

  async release(doneAsOf: number | undefined): Promise<void> {
    await this.#ifOwned((state) => ({ until: 0, doneAsOf: doneAsOf ?? state.doneAsOf }));
  }

  async #ifOwned(edit: (state: LockState) => LockState): Promise<LockState | undefined> {
    return (
      await this.#documents.update<LockState>(KEY, (state) => (state?.owner === this.#owner ? edit(state) : state))
    ).after;
  }
}
