import { nameSchema } from '../../../shared/api/fields.ts';
import { type JobView, jobRequestSchema, jobSchema, recoverRequestSchema } from '../../../shared/api/jobs.ts';
import type { Caller } from '../../../shared/api/keys.ts';
import { startErasure } from '../../../shared/aws/erasure/erase-request.ts';
import { ErasureStore } from '../../../shared/aws/erasure/erasure-store.ts';
import { actorOf } from '../../../shared/domain/config/actor.ts';
import { isInAudience } from '../../../shared/domain/config/applied-rule.ts';
import type { Job, JobRequest } from '../../../shared/domain/jobs/job.ts';
import { isoTime } from '../../../shared/domain/time.ts';
import { changesOf } from '../changes.ts';
import { requireOwn } from '../http/dispatch.ts';
import { listRoute, mapPage } from '../http/list-route.ts';
import { ApiError, fieldError, found } from '../http/problem.ts';
import { ADMIN, ADMIN_OR_OWNER, type Answer, type Route, route } from '../http/route.ts';
import { jobView, resultsOf } from '../job-view.ts';
import { endpointOf } from '../merchants/edit.ts';
import type { Services } from '../services.ts';

type JobInput = Omit<JobRequest, 'merchantUid' | 'endpointUid'> & {
  readonly merchantId?: string | undefined;
  readonly q?: string | undefined;
};

/** Keeps one merchant from taking up the control function. */
const MAX_RUNNING_PER_MERCHANT = 5;

export function jobRoutes(services: Services): Route[] {
  const { jobs, runtime } = services;

  async function start(input: JobInput, caller: Caller): Promise<Answer<JobView>> {
    const { merchantId, q, ...asked } = input;
    const request = { ...asked, startedBy: actorOf(caller) };
    const { action, since, until = Infinity, messageType, endpointId, dryRun } = request;
    if (since !== undefined && since > until) throw fieldError(400, 'since', `${isoTime(since)} is after until`);
    if ((request.publishedSince ?? 0) > (request.publishedUntil ?? Infinity)) {
      throw fieldError(400, 'publishedSince', 'this is after publishedUntil');
    }
    if (request.eventId !== undefined && merchantId === undefined) {
      throw fieldError(400, 'merchantId', 'an eventId needs a merchantId, since merchants can share an id');
    }
    const config = await services.config(...(merchantId === undefined ? [] : [merchantId]));
    const type = config.catalog.type(messageType ?? '');
    const isHidden = type && caller.merchantId !== undefined && !isInAudience(type, caller.merchantId);
    if (messageType !== undefined && (!type || isHidden)) {
      throw fieldError(422, 'messageType', `there is no message type "${messageType}"`);
    }
    const merchant = merchantId === undefined ? undefined : config.merchant(merchantId);
    if (merchantId !== undefined && !merchant && action === 'replay-unsent') {
      throw fieldError(422, 'merchantId', `there is no merchant "${merchantId}"`);
    }
    const job = await (action === 'erase'
      ? startErasure(
          runtime,
          { ...request, merchantUid: merchantId && (await services.eventsUid(merchantId, config)) },
          q,
        )
      : jobs.start({
          ...request,
          merchantUid: merchantId && (await services.logUid(merchantId, config)),
          endpointUid: endpointOf(merchant, endpointId ?? '')?.uid,
          byMerchant: caller.role === 'merchant' || undefined,
        }));
    const body = jobView(job, caller);
    const changes = dryRun ? [] : changesOf({}, { jobId: body.id, action: body.action, ...body.filter });
    return { body, merchantId, changes };
  }

  async function uidOf(merchantId: string | undefined): Promise<string | undefined> {
    return merchantId && services.logUid(merchantId, await services.config(merchantId));
  }

  /** A merchant key sees the recoveries of its own merchant, and none of an earlier owner of the id. */
  async function visibleTo({ role, merchantId }: Caller): Promise<(job: Job) => boolean> {
    const own = await uidOf(merchantId);
    return ({ request }) => role === 'admin' || (request.action === 'recover' && request.merchantUid === own);
  }

  async function load(jobId: string, caller: Caller): Promise<Job> {
    const [job, isVisible] = await Promise.all([jobs.get(jobId), visibleTo(caller)]);
    return found(job && isVisible(job) ? job : undefined, 'job', jobId);
  }

  return [
    route({
      id: 'recoverMerchant',
      method: 'POST',
      path: '/v1/merchants/{merchantId}/recover',
      summary: "Starts a job that sends again all of a merchant's deliveries that died since a time",
      roles: ADMIN_OR_OWNER,
      status: 202,
      body: recoverRequestSchema,
      response: jobSchema,
      async handle({ params: { merchantId }, body, caller }) {
        found(await services.merchants.get(merchantId), 'merchant', merchantId);
        const running = caller.role === 'merchant' ? await jobs.running() : [];
        if (running.filter(await visibleTo(caller)).length >= MAX_RUNNING_PER_MERCHANT) {
          const detail = `${MAX_RUNNING_PER_MERCHANT} recoveries are running, which is the limit.`;
          throw new ApiError(429, detail, { retryAfterSeconds: 5 });
        }
        return start({ ...body, action: 'recover', merchantId }, caller);
      },
    }),
    route({
      id: 'startJob',
      method: 'POST',
      path: '/v1/jobs',
      summary: 'Starts bulk work on deliveries, unsent events, rejections or dead letters, or an erasure',
      roles: ADMIN,
      status: 202,
      body: jobRequestSchema,
      response: jobSchema,
      handle: ({ body, caller }) => start(body, caller),
    }),
    listRoute({
      id: 'listJobs',
      path: '/v1/jobs',
      summary: 'Lists jobs, newest first. A merchant key sees the recoveries of its own merchant',
      roles: ADMIN_OR_OWNER,
      filter: { merchantId: nameSchema.optional() },
      item: jobSchema,
      async list({ query, caller }) {
        requireOwn(caller, query.merchantId);
        const page = await jobs.list({ ...query, merchantUid: await uidOf(caller.merchantId ?? query.merchantId) });
        return mapPage({ ...page, items: page.items.filter(await visibleTo(caller)) }, (job) => jobView(job, caller));
      },
    }),
    route({
      id: 'getJob',
      method: 'GET',
      path: '/v1/jobs/{jobId}',
      summary: 'Gives a job with its progress',
      roles: ADMIN_OR_OWNER,
      response: jobSchema,
      async handle({ params, caller }) {
        const job = await load(params.jobId, caller);
        return { body: { ...jobView(job, caller), results: await resultsOf(runtime, job) } };
      },
    }),
    route({
      id: 'cancelJob',
      method: 'POST',
      path: '/v1/jobs/{jobId}/cancel',
      summary: 'Stops a job. What it has done stays done',
      roles: ADMIN_OR_OWNER,
      response: jobSchema,
      async handle({ params: { jobId }, caller }) {
        const { request, status } = await load(jobId, caller);
        if (request.action === 'abandon')
          throw new ApiError(409, 'This job is part of a deletion or an unlinking, and has to finish.');
        const body = jobView(found(await jobs.cancel(jobId), 'job', jobId), caller);
        if (request.action === 'erase' && body.status === 'cancelled') await new ErasureStore(runtime).remove(jobId);
        return { body, merchantId: body.filter.merchantId, changes: changesOf({ status }, { status: body.status }) };
      },
    }),
  ];
}
