import type { Item, Key, Table } from './table.ts';

/** Leaves an item's 400 KB room for its attempts. */
export const PART_BYTES = 300 * 1024;

/**
 * The attributes with which an item holds `bytes`. What does not fit is first written to items of its own, which
 * expire with it.
 */
export async function storeBlob(
  table: Table,
  key: Key,
  bytes: Uint8Array,
  ttl: number | undefined,
): Promise<{ blob: Uint8Array; blobParts: number | undefined }> {
  const parts: Item[] = [];
  for (let start = PART_BYTES; start < bytes.length; start += PART_BYTES) {
    parts.push({ ...partKey(key, parts.length), blob: bytes.subarray(start, start + PART_BYTES), ttl });
  }
  await table.putMany(parts);
  return { blob: bytes.subarray(0, PART_BYTES), blobParts: parts.length || undefined };
}

export async function loadBlob(table: Table, item: Item): Promise<Buffer> {
  const keys = Array.from({ length: (item.blobParts as number | undefined) ?? 0 }, (_, index) => partKey(item, index));
  const parts = await table.getMany(keys);
  if (parts.length < keys.length) throw new Error(`Part of ${item.pk} ${item.sk} is missing`);
  return Buffer.concat([item, ...parts.sort((a, b) => a.sk.localeCompare(b.sk))].map(({ blob }) => blob as Uint8Array));
}

function partKey({ pk, sk }: Key, index: number): Key {
  return { pk: `part#${pk}#${sk}`, sk: String(index) };
}
