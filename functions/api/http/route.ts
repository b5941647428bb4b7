import type { z } from 'zod';
import type { Change } from '../../../shared/api/audit.ts';
import type { Caller, Role } from '../../../shared/api/keys.ts';
import type { BodyOptions } from './body.ts';

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Path = string, Query = unknown, Body = unknown> {
  readonly caller: Caller;
  readonly path: string;
  readonly params: Readonly<Record<ParamsOf<Path>, string>>;
  readonly query: Query;
  readonly body: Body;
  /** Throws 412 unless If-Match and If-None-Match hold for this version. Undefined stands for no resource. */
  requireVersion(version: number | undefined): void;
}

export interface Answer<Body = unknown> {
  readonly body?: Body;
  /** In place of `body`, for JSON that must reach the caller as it is written. */
  readonly json?: string;
  /** For the audit log. An empty list says that nothing changed, and leaves no entry. */
  readonly changes?: readonly Change[];
  /** Whom the entry concerns, where the path does not say. */
  readonly merchantId?: string | undefined;
}

export interface Operation<Path extends string = string> {
  /** The operationId, and the action in the audit log. */
  readonly id: string;
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  readonly path: Path;
  readonly summary: string;
  /** A merchant key is held to its own `{merchantId}`. Where the path has none, the route must narrow its answer. */
  readonly roles: readonly Role[] | 'anyone';
  /** @default 200, or 204 without a `response` */
  readonly status?: 200 | 201 | 202;
  readonly bodyOptions?: BodyOptions;
  /** Its answer's `version` is sent as the ETag, and a write calls `requireVersion`. */
  readonly versioned?: true;
  /** Every route but a GET goes to the audit log, unless it says here that it changes no configuration. */
  readonly audited?: false;
}

export interface Route<
  Path extends string = string,
  Query extends z.ZodRawShape = z.ZodRawShape,
  Body extends z.ZodType = z.ZodType,
  Result extends z.ZodType = z.ZodType,
> extends Operation<Path> {
  readonly query?: Query;
  readonly body?: Body;
  readonly response?: Result;
  handle(call: Call<Path, z.output<z.ZodObject<Query>>, z.output<Body>>): Promise<Answer<z.output<Result>>>;
}

export const ADMIN: readonly Role[] = ['admin'];
export const PUBLISHERS: readonly Role[] = ['admin', 'publisher'];
export const ADMIN_OR_OWNER: readonly Role[] = ['admin', 'merchant'];

/** Types the handler from the path and the schemas. */
export function route<
  Path extends string,
  Query extends z.ZodRawShape,
  Body extends z.ZodType,
  Result extends z.ZodType,
>(spec: Route<Path, Query, Body, Result>): Route {
  return spec as unknown as Route;
}

export function statusOf({ status, response }: Route): number {
  return status ?? (response ? 200 : 204);
}
