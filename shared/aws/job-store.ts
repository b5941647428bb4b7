import { randomUUID } from 'node:crypto';
import { HISTORY_MS } from '../domain/config/retention.ts';
import type { Job, JobRequest } from '../domain/jobs/job.ts';
import { Documents, documentOf } from './documents.ts';
import { Queues } from './queues.ts';
import type { Runtime } from './runtime.ts';
import { listShards, loadItems, type Page } from './sharded-list.ts';
import { type Key, Table } from './table.ts';
import { sortableTime, ttlAt } from './table-schema.ts';

const ALL_PARTITION = 'jobs';
const RUNNING_PARTITION = 'jobs-running';
/** Gives the indexes time to show what happened just before the job was asked for. */
const START_DELAY_MS = 1000;

export class JobStore {
  readonly #table: Table;
  readonly #documents: Documents;

  constructor(private readonly runtime: Runtime) {
    this.#table = new Table(runtime);
    this.#documents = new Documents(runtime);
  }

  /** `prepare` is called before the job is stored, and its first step comes `laterMs` later than usual. */
  async start(request: JobRequest, first?: { prepare(job: Job): Promise<void>; laterMs: number }): Promise<Job> {
    const now = this.runtime.clock.now();
    const asked = newJob(`job_${randomUUID().replaceAll('-', '')}`, request, now);
    await first?.prepare(asked);
    const job = first ? { ...asked, nextStepAt: this.runtime.clock.now() + first.laterMs + START_DELAY_MS } : asked;
    if (request.merchantUid !== undefined) {
      const key = { pk: merchantPartition(request.merchantUid), sk: `${sortableTime(now)}#${job.id}` };
      await this.#table.put({ ...key, jobId: job.id, ttl: ttlAt(now + HISTORY_MS) });
    }
    await this.update(job.id, () => job);
    await new Queues(this.runtime).control({ kind: 'bulk', jobId: job.id }, START_DELAY_MS + (first?.laterMs ?? 0));
    return job;
  }

  /**
   * For work that has one job however often it is asked for. A job that was cancelled or has failed goes on where it
   * stopped. `check` is given the job that exists, and throws if that is for other work.
   */
  async startOrResume(id: string, request: JobRequest, check: (existing: Job) => void): Promise<Job> {
    const fresh = newJob(id, request, this.runtime.clock.now());
    const job = await this.update(id, (current) => {
      if (!current) return fresh;
      check(current);
      if (current.status === 'running' || current.status === 'done') return current;
      const { request, status, updatedAt, nextStepAt } = fresh;
      return { ...current, request, status, updatedAt, nextStepAt, stalls: 0, lastError: undefined };
    });
    await new Queues(this.runtime).control({ kind: 'bulk', jobId: id }, START_DELAY_MS);
    return job as Job;
  }

  get(id: string): Promise<Job | undefined> {
    return this.#documents.get(jobKey(id));
  }

  /** What it has done stays done. */
  cancel(id: string): Promise<Job | undefined> {
    const updatedAt = this.runtime.clock.now();
    return this.update(id, (job) => (job?.status === 'running' ? { ...job, status: 'cancelled', updatedAt } : job));
  }

  async update(id: string, edit: (job: Job | undefined) => Job | undefined): Promise<Job | undefined> {
    const change = (current: Job | undefined): Job | undefined => {
      const job = edit(current);
      const holdsData = (job?.request.encryptedValue ?? job?.request.packedData) !== undefined;
      if (!job || !holdsData || job.status === 'running') return job;
      return { ...job, request: { ...job.request, encryptedValue: undefined, packedData: undefined } };
    };
    const { after } = await this.#documents.update(jobKey(id), change, ({ status, createdAt, updatedAt }) => ({
      listPk: ALL_PARTITION,
      listSk: `${sortableTime(createdAt)}#${id}`,
      ...(status === 'running' ? { openPk: RUNNING_PARTITION, openSk: id } : { ttl: ttlAt(updatedAt + HISTORY_MS) }),
    }));
    return after;
  }

  /** Newest first. */
  async list(query: {
    limit: number;
    cursor?: string | undefined;
    merchantUid?: string | undefined;
  }): Promise<Page<Job>> {
    const { limit, cursor, merchantUid } = query;
    const source =
      merchantUid === undefined
        ? { index: 'list' as const, partitions: [ALL_PARTITION] }
        : { partitions: [merchantPartition(merchantUid)] };
    const page = await listShards(this.#table, { ...source, descending: true, limit, cursor });
    const keys = page.items.map(({ jobId, pk, sk }) => (jobId ? jobKey(jobId as string) : { pk, sk }));
    return { items: (await loadItems(this.#table, keys)).map(documentOf<Job>), cursor: page.cursor };
  }

  async running(): Promise<Job[]> {
    const entries = await this.#table.all({ index: 'open', partition: RUNNING_PARTITION });
    return (await loadItems(this.#table, entries)).map(documentOf<Job>).filter(({ status }) => status === 'running');
  }
}

function newJob(id: string, request: JobRequest, now: number): Job {
  return {
    id,
    request: { ...request, until: Math.min(request.until ?? now, now) },
    status: 'running',
    processed: 0,
    skipped: 0,
    progress: 0,
    createdAt: now,
    updatedAt: now,
    nextStepAt: now,
  };
}

function jobKey(id: string): Key {
  return { pk: `job#${id}`, sk: '-' };
}

/** Holds a pointer to each of one merchant's jobs, so that listing them reads nobody else's. */
function merchantPartition(merchantUid: string): string {
  return `jobs#${merchantUid}`;
}
