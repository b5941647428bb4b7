import { randomBytes } from 'node:crypto';
import { AUDIT_RETENTION_DAYS, type AuditEntry } from '../../../shared/api/audit.ts';
import { documentItem, documentOf } from '../../../shared/aws/documents.ts';
import type { Runtime } from '../../../shared/aws/runtime.ts';
import { listShards, type Page } from '../../../shared/aws/sharded-list.ts';
import { Table } from '../../../shared/aws/table.ts';
import { KEY_END, sortableTime, ttlAt } from '../../../shared/aws/table-schema.ts';
import { bucketOf } from '../../../shared/domain/digest.ts';
import { DAY_MS, isoTime } from '../../../shared/domain/time.ts';

export interface AuditQuery {
  readonly limit: number;
  readonly cursor?: string | undefined;
  readonly merchantId?: string | undefined;
  readonly keyId?: string | undefined;
  readonly action?: string | undefined;
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

/** Room for 4,000 changes a second, which is far above an import's pace. */
const PARTITIONS = ['audit#0', 'audit#1', 'audit#2', 'audit#3'];

export class AuditStore {
  readonly #table: Table;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
  }

  async record(entry: Omit<AuditEntry, 'id' | 'at'>): Promise<void> {
    const now = this.runtime.clock.now();
    const id = `${sortableTime(now)}-${randomBytes(6).toString('hex')}`;
    const key = { pk: PARTITIONS[bucketOf(id, PARTITIONS.length)] as string, sk: id };
    const ttl = ttlAt(now + AUDIT_RETENTION_DAYS * DAY_MS);
    await this.#table.put(documentItem(key, { id, at: isoTime(now), ...entry }, { ttl }));
  }

  /** Newest first. An entry's id is also its place in the list. */
  async list({ limit, cursor, since = 0, until = Infinity, ...wanted }: AuditQuery): Promise<Page<AuditEntry>> {
    const fits = ({ merchantId, action, actor: { keyId } }: AuditEntry): boolean =>
      (wanted.merchantId ?? merchantId) === merchantId &&
      (wanted.action ?? action) === action &&
      (wanted.keyId ?? keyId) === keyId;
    const page = await listShards(this.#table, {
      partitions: PARTITIONS,
      from: sortableTime(since),
      to: sortableTime(until) + KEY_END,
      descending: true,
      limit,
      cursor,
      keep: (item) => fits(documentOf(item)),
    });
    return { items: page.items.map(documentOf<AuditEntry>), cursor: page.cursor };
  }
}
