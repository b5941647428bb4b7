import type { Clock } from '../clock.ts';
import type { DecryptedEndpoint } from '../domain/config/endpoint.ts';
import type { AddressPolicy } from '../domain/webhook/address-guard.ts';
import type { CallResult } from '../domain/webhook/call-result.ts';
import { basicAuthorization } from '../domain/webhook/oauth.ts';
import type { WebhookMessage } from '../domain/webhook/profiles/profile.ts';
import { judgeReply, noReply, type Reply, successRuleOf } from '../domain/webhook/reply.ts';
import { buildPing, buildRequest, type HttpRequest, requestRecord } from '../domain/webhook/request.ts';
import { TIMEOUT_HEADER } from '../protocol/timeout.ts';
import type { Network } from './dialer.ts';
import { Stalls, Stopwatch } from './stopwatch.ts';
import { tlsIdentity } from './tls-identity.ts';
import { TokenCache } from './token-cache.ts';
import { type SendOptions, Transport } from './transport.ts';

export interface CallOptions {
  /** Covers getting a token, resolving, connecting, the reply's headers and its body. */
  readonly timeoutMs: number;
  readonly atMostOnce?: boolean | undefined;
  /** `notify` is called if the call is still open after `afterMs`. */
  readonly whenSlow?: { readonly afterMs: number; notify(): void } | undefined;
}

/** Calls merchants. Whatever the endpoint does is a result, never an exception. All times leave out bmq's own waiting. */
export class Sender {
  readonly #stalls = new Stalls();
  readonly #transport: Transport;
  readonly #tokens: TokenCache;

  constructor(
    policy: AddressPolicy,
    private readonly clock: Clock,
    network: Network = {},
  ) {
    this.#transport = new Transport(policy, network);
    this.#tokens = new TokenCache(this.#transport, clock);
  }

  async call(endpoint: DecryptedEndpoint, message: WebhookMessage, options: CallOptions): Promise<CallResult> {
    return this.#exchange(endpoint, buildRequest(endpoint, message, this.clock.now()), options);
  }

  /** The status with which the endpoint answers a HEAD request, or null if it does not answer. */
  async ping(endpoint: DecryptedEndpoint, message: WebhookMessage, timeoutMs: number): Promise<number | null> {
    const request = buildPing(endpoint, message, this.clock.now());
    return (await this.#exchange(endpoint, request, { timeoutMs, atMostOnce: true })).httpStatus;
  }

  close(): void {
    this.#transport.close();
  }

  async #exchange(
    endpoint: DecryptedEndpoint,
    built: HttpRequest,
    { timeoutMs, atMostOnce = false, whenSlow }: CallOptions,
  ): Promise<CallResult> {
    const request = withHeader(built, TIMEOUT_HEADER, String(timeoutMs));
    const startedAt = this.clock.now();
    const stopwatch = new Stopwatch(this.#stalls);
    const timeout = new AbortController();
    if (whenSlow) stopwatch.after(whenSlow.afterMs, whenSlow.notify);
    stopwatch.after(timeoutMs, () => timeout.abort({ error: `timeout after ${timeoutMs} ms`, timedOut: true }));
    const options = {
      stopwatch,
      signal: timeout.signal,
      identity: tlsIdentity(endpoint.tls),
      usesPool: !atMostOnce,
      needsJson: successRuleOf(endpoint) !== undefined,
    };
    const reply = await this.#authorized(endpoint, request, options, !atMostOnce);
    const ownMs = stopwatch.stop(!reply.broken?.timedOut);
    const now = this.clock.now();
    const result = judgeReply(endpoint, reply, Math.max(0, now - startedAt - ownMs), now);
    return { ...result, request: requestRecord(request, endpoint) };
  }

  /** A token that is answered with 401 is dropped. With `mayRepeat`, the request is then sent once more with a new one. */
  async #authorized(
    endpoint: DecryptedEndpoint,
    request: HttpRequest,
    options: SendOptions,
    mayRepeat: boolean,
  ): Promise<Reply> {
    const { auth, tls } = endpoint;
    if (!auth) return this.#transport.send(request, options);
    if (auth.type === 'basic') return this.#sendAs(basicAuthorization(auth.username, auth.password), request, options);

    const token = await this.#tokens.tokenFor(auth, tls, options);
    if ('error' in token) return noReply(token);
    const reply = await this.#sendAs(`Bearer ${token.accessToken}`, request, options);
    if (reply.status !== 401) return reply;
    this.#tokens.forget(auth, tls, token.accessToken);
    return mayRepeat ? this.#authorized(endpoint, request, options, false) : reply;
  }

  async #sendAs(authorization: string, request: HttpRequest, options: SendOptions): Promise<Reply> {
    const reply = await this.#transport.send(withHeader(request, 'authorization', authorization), options);
    return { ...reply, secret: authorization.split(' ')[1] };
  }
}

function withHeader(request: HttpRequest, name: string, value: string): HttpRequest {
  return { ...request, headers: { ...request.headers, [name]: value } };
}
