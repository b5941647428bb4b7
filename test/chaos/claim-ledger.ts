/**
 * Counts, by delivery id, the claims whose result a fault kept from being recorded. The fault must have killed
 * the worker that held the claim, or failed a call about that very delivery. A follower in a batch is recorded only
 * after those before it, so any failed call of its worker counts for it.
 */
export function createClaimLedger() {
  const cutShort = [];
  const of = (id) => cutShort.filter((claim) => claim.id === id);

  return {
    /** The only excuse for an unknown outcome. */
    interrupted: (id) => of(id).length,
    /** Those whose call had succeeded: the only excuse for a duplicate. */
    unrecordedSuccesses: (id) => of(id).filter(({ arrived }) => arrived).length,

    /** The claims of one invocation. */
    open() {
      const unrecorded = new Map();
      return {
        succeeded(command, input) {
          for (const { sk, state } of itemsWritten(command, input)) {
            if (!sk.S.startsWith('dlv_') || !state) continue;
            const { is, as } = JSON.parse(state.S).phase;
            if (is === 'sending') unrecorded.set(sk.S, { id: sk.S, isFollower: as === 'follower' });
            else unrecorded.delete(sk.S);
          }
        },
        timedOut(command, input) {
          for (const { sk, state } of itemsWritten(command, input)) {
            if (state) unrecorded.set(sk.S, { id: sk.S, ...unrecorded.get(sk.S), struck: true });
          }
        },
        arrived(id) {
          if (unrecorded.has(id)) unrecorded.get(id).arrived = true;
        },
        struck(input) {
          const text = JSON.stringify(input);
          for (const claim of unrecorded.values()) claim.struck ||= claim.isFollower || text.includes(claim.id);
        },
        close: (died) => cutShort.push(...[...unrecorded.values()].filter(({ struck }) => died || struck)),
      };
    },
  };
}

function itemsWritten(command, input) {
  if (command === 'PutItem') return [input.Item];
  if (command !== 'BatchWriteItem') return [];
  return Object.values(input.RequestItems).flatMap((requests) =>
    requests.flatMap((each) => each.PutRequest?.Item ?? []),
  );
}
