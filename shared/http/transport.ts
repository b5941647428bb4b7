import { type AddressPolicy, whyForbidden } from '../domain/webhook/address-guard.ts';
import { noReply, type Reply } from '../domain/webhook/reply.ts';
import type { HttpRequest } from '../domain/webhook/request.ts';
import { Connection } from './connection.ts';
import { ConnectionPool } from './connection-pool.ts';
import { Dialer, type Network } from './dialer.ts';
import { describeError } from './network-errors.ts';
import { ReplyReader } from './reply-reader.ts';
import type { Stopwatch } from './stopwatch.ts';
import { peerKey, type TlsIdentity } from './tls-identity.ts';

/** The time that one call has, for all of its requests. */
export interface Deadline {
  readonly stopwatch: Stopwatch;
  /** Its reason is the `broken` of a reply that timed out. */
  readonly signal: AbortSignal;
}

export interface SendOptions extends Deadline {
  readonly identity: TlsIdentity;
  /** A request over a pooled connection may have to be sent again, which an at-most-once one must not be. */
  readonly usesPool: boolean;
  readonly needsJson: boolean;
}

/** Sends one request under the address guard, and reads its reply. Whatever the server does is a reply, never an exception. */
export class Transport {
  readonly #pool = new ConnectionPool();
  readonly #inUse = new Set<Connection>();
  readonly #dialer: Dialer;

  constructor(
    private readonly policy: AddressPolicy,
    network: Network,
  ) {
    this.#dialer = new Dialer(policy, network);
  }

  async send(request: HttpRequest, options: SendOptions): Promise<Reply> {
    const { url } = request;
    const { signal, identity } = options;
    const forbidden = whyForbidden(url, this.policy);
    if (forbidden) return noReply({ error: forbidden });
    if (signal.aborted) return noReply(signal.reason);

    let connection = options.usesPool ? this.#pool.take(peerKey(url, identity)) : undefined;
    const cutOff = (): void => connection?.close();
    signal.addEventListener('abort', cutOff);
    const unlessTimedOut = (reply: Reply): Reply => (signal.aborted ? { ...reply, broken: signal.reason } : reply);
    try {
      if (connection) {
        const reply = await this.#exchange(connection, request, options, true);
        // The server may have dropped the idle connection just as the request set out. Some say so with 408.
        const wasDropped = reply.status === undefined || reply.status === 408;
        if (!wasDropped || signal.aborted) return unlessTimedOut(reply);
      }
      connection = new Connection(await this.#dialer.dial(url, identity, signal));
      return unlessTimedOut(await this.#exchange(connection, request, options, false));
    } catch (error) {
      return unlessTimedOut(noReply({ error: describeError(error as Error) }));
    } finally {
      // The connection may be serving another call by the time that this one's deadline passes.
      signal.removeEventListener('abort', cutOff);
    }
  }

  close(): void {
    this.#pool.close();
    for (const connection of this.#inUse) connection.close();
  }

  async #exchange(
    connection: Connection,
    request: HttpRequest,
    options: SendOptions,
    isReused: boolean,
  ): Promise<Reply> {
    this.#inUse.add(connection);
    connection.write(requestText(request, options));
    options.stopwatch.requestSent();
    const reader = new ReplyReader(connection, { ...options, isHead: request.method === 'HEAD', isReused });
    const { isReusable, isCutOff, ...reply } = await reader.read();
    this.#inUse.delete(connection);
    if (isReusable && options.usesPool) this.#pool.put(peerKey(request.url, options.identity), connection);
    else connection.close();

    if (reply.status !== undefined) {
      return isCutOff ? { ...reply, broken: { error: 'connection closed during the reply' } } : reply;
    }
    if (connection.error) return noReply({ error: describeError(connection.error) });
    const wasClosed = isCutOff && connection.bytesRead === 0;
    return noReply({ error: wasClosed ? 'connection closed without a reply' : 'the reply has no HTTP status' });
  }
}

/** Only printable ASCII gets into headers, and `URL` escapes the path, so no value can start a line of its own. */
function requestText({ method, url, headers, body }: HttpRequest, { usesPool }: SendOptions): string {
  const lines = [
    `${method} ${url.pathname}${url.search} HTTP/1.1`,
    `Host: ${url.host}`,
    ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`),
    `Connection: ${usesPool ? 'keep-alive' : 'close'}`,
    ...(method === 'POST' ? [`Content-Length: ${Buffer.byteLength(body)}`] : []),
  ];
  return `${lines.join('\r\n')}\r\n\r\n${body}`;
}
