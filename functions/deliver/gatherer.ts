/** Collects what concurrent deliveries want written, so that one batch call serves many. */
export class Gatherer<Entry> {
  #waiting: { readonly entry: Entry; settle(error: Error | undefined): void }[] = [];
  #timer: NodeJS.Timeout | undefined;

  /** `write` answers, in order, with the error of each entry that failed, or throws for them all. */
  constructor(
    private readonly lingerMs: number,
    private readonly write: (entries: Entry[]) => Promise<(Error | undefined)[]>,
  ) {}

  /** Resolves once the entry is written. */
  add(entry: Entry): Promise<void> {
    this.#timer ??= setTimeout(() => this.flush(), this.lingerMs);
    return new Promise((resolve, reject) => {
      this.#waiting.push({ entry, settle: (error) => (error ? reject(error) : resolve()) });
    });
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const batch = this.#waiting.splice(0);
    if (batch.length === 0) return;
    this.write(batch.map(({ entry }) => entry))
      .catch((error: Error) => batch.map(() => error))
      .then((errors) => {
        for (const [index, { settle }] of batch.entries()) settle(errors[index]);
      });
  }
}
