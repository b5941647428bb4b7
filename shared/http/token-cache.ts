import { once } from 'node:events';
import type { Clock } from '../clock.ts';
import type { OAuthClient, TlsSettings } from '../domain/config/endpoint.ts';
import { digest } from '../domain/digest.ts';
import { MINUTE_MS } from '../domain/time.ts';
import { type ClientAuthStyle, readTokenReply, type TokenAnswer, tokenRequest } from '../domain/webhook/oauth.ts';
import { noReply, type Reply } from '../domain/webhook/reply.ts';
import { tlsIdentity } from './tls-identity.ts';
import type { Deadline, SendOptions, Transport } from './transport.ts';

interface Entry {
  /** The one that worked last. */
  style: ClientAuthStyle;
  token?: { readonly accessToken: string; readonly lifeMs: number; readonly renewAt: number } | undefined;
  underWay?: Promise<TokenAnswer> | undefined;
}

const MAX_CLIENTS = 2000;
/** A token is renewed this long before it expires, or after nine tenths of a shorter life. */
const RENEW_EARLY_MS = MINUTE_MS;

/** The OAuth tokens of one function instance. They are never stored. */
export class TokenCache {
  readonly #entries = new Map<string, Entry>();

  constructor(
    private readonly transport: Transport,
    private readonly clock: Clock,
  ) {}

  /** Calls that need a new token at the same time share one request. */
  tokenFor(client: OAuthClient, tls: TlsSettings | undefined, deadline: Deadline): Promise<TokenAnswer> | TokenAnswer {
    const entry = this.#entryOf(client, tls);
    if (entry.token && entry.token.renewAt > this.clock.now()) return entry.token;
    if (entry.underWay) {
      const { signal } = deadline;
      return Promise.race([entry.underWay, once(signal, 'abort').then(() => readTokenReply(noReply(signal.reason)))]);
    }
    // The token server can be a public service where the endpoint itself has a private authority.
    const options = { ...deadline, identity: tlsIdentity(tls, true), usesPool: false, needsJson: true };
    entry.underWay = this.#renew(entry, client, options).finally(() => {
      entry.underWay = undefined;
    });
    return entry.underWay;
  }

  /** For a token that was answered with 401. Another call may have replaced it already. */
  forget(client: OAuthClient, tls: TlsSettings | undefined, accessToken: string): void {
    const entry = this.#entryOf(client, tls);
    if (entry.token?.accessToken === accessToken) entry.token = undefined;
  }

  async #renew(entry: Entry, client: OAuthClient, options: SendOptions): Promise<TokenAnswer> {
    const askedAt = this.clock.now();
    const ask = (style: ClientAuthStyle): Promise<Reply> => this.transport.send(tokenRequest(client, style), options);
    const first = await ask(entry.style);
    let answer = readTokenReply(first);
    if (first.status === 400 || first.status === 401) {
      const style = entry.style === 'header' ? 'body' : 'header';
      const second = readTokenReply(await ask(style));
      if ('accessToken' in second) [answer, entry.style] = [second, style];
    }
    if ('accessToken' in answer) {
      const { accessToken, lifeMs } = answer;
      entry.token = { accessToken, lifeMs, renewAt: askedAt + lifeMs - Math.min(RENEW_EARLY_MS, lifeMs / 10) };
    }
    return answer;
  }

  #entryOf({ tokenUrl, clientId, clientSecret, scope = '' }: OAuthClient, tls: TlsSettings | undefined): Entry {
    const key = digest([tokenUrl, clientId, clientSecret, scope, tlsIdentity(tls).id], 64);
    const entry = this.#entries.get(key) ?? { style: 'header' };
    // Moved to the end, so that the first is the one that has gone unused for longest.
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > MAX_CLIENTS) this.#entries.delete(this.#entries.keys().next().value as string);
    return entry;
  }
}
