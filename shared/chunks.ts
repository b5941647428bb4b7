export interface ChunkLimits<Entry> {
  readonly count: number;
  readonly bytes?: number;
  readonly bytesOf?: (entry: Entry) => number;
}

/** Splits entries, in order, into as few groups as a batch call's limits allow. */
export function chunks<Entry>(
  entries: readonly Entry[],
  { count, bytes = Infinity, bytesOf }: ChunkLimits<Entry>,
): Entry[][] {
  const groups: Entry[][] = [];
  let usedBytes = 0;
  for (const entry of entries) {
    const size = bytesOf?.(entry) ?? 0;
    const last = groups.at(-1);
    const fits = last !== undefined && last.length < count && usedBytes + size <= bytes;
    if (fits) last.push(entry);
    else groups.push([entry]);
    usedBytes = fits ? usedBytes + size : size;
  }
  return groups;
}
