import { type LookupAddress, lookup as systemLookup } from 'node:dns';
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { type AddressPolicy, isAllowedAddress, whyAddressForbidden } from '../domain/webhook/address-guard.ts';
import { peerKey, type TlsIdentity } from './tls-identity.ts';

/** How long one address has to itself before the next is tried beside it, as RFC 8305 advises. */
const HEAD_START_MS = 250;
const MAX_ADDRESSES_AT_ONCE = 3;
const MAX_TLS_SESSIONS = 1000;
const MAX_TLS_CONTEXTS = 100;

export class AddressError extends Error {
  override readonly name = 'AddressError';
}

export interface Network {
  readonly lookup?: typeof systemLookup | undefined;
  readonly connect?: ((options: net.TcpNetConnectOpts) => net.Socket) | undefined;
}

/** Opens connections. It dials the very addresses that passed the policy, so no second answer from DNS can slip in. */
export class Dialer {
  readonly #lookups = new Map<string, Promise<LookupAddress[]>>();
  /** By `peerKey`. A resumed session spares most of a handshake's work. */
  readonly #sessions = new Map<string, Buffer>();
  /** By identity. */
  readonly #contexts = new Map<string, tls.SecureContext>();

  constructor(
    private readonly policy: AddressPolicy,
    private readonly network: Network,
  ) {}

  async dial(url: URL, identity: TlsIdentity, signal: AbortSignal): Promise<net.Socket> {
    const host = url.hostname.replace(/^\[(.*)\]$/, '$1');
    const isSecure = url.protocol === 'https:';
    const found = net.isIP(host)
      ? [{ address: host, family: net.isIP(host) }]
      : await unlessAborted(this.#resolve(host), signal);
    const allowed = found.filter(({ address }) => isAllowedAddress(address, this.policy));
    if (allowed.length === 0) throw new AddressError(whyAddressForbidden(this.policy));
    const secureContext = isSecure && this.#contextOf(identity);
    const socket = await this.#firstToConnect(
      alternateFamilies(allowed),
      Number(url.port || (isSecure ? 443 : 80)),
      signal,
    );
    return secureContext ? this.#secure(socket, { host, secureContext, peer: peerKey(url, identity) }, signal) : socket;
  }

  #contextOf({ id, createContext }: TlsIdentity): tls.SecureContext {
    const context = this.#contexts.get(id) ?? createContext();
    if (this.#contexts.size >= MAX_TLS_CONTEXTS) this.#contexts.clear();
    this.#contexts.set(id, context);
    return context;
  }

  /** A lookup holds one of Node's few pool threads and cannot be cancelled, so calls to one host share it. */
  #resolve(host: string): Promise<LookupAddress[]> {
    const { lookup = systemLookup } = this.network;
    const underWay =
      this.#lookups.get(host) ??
      new Promise<LookupAddress[]>((resolve, reject) => {
        lookup(host, { all: true }, (error, addresses) => (error ? reject(error) : resolve(addresses)));
      }).finally(() => this.#lookups.delete(host));
    this.#lookups.set(host, underWay);
    return underWay;
  }

  /** Node's own `autoSelectFamily` drops an address when it moves on to the next, which cuts off distant merchants. */
  #firstToConnect(addresses: string[], port: number, signal: AbortSignal): Promise<net.Socket> {
    const { connect = net.connect } = this.network;
    return new Promise((resolve, reject) => {
      const trying = new Set<net.Socket>();
      let firstError: Error | undefined;

      const stop = (winner?: net.Socket): void => {
        clearInterval(timer);
        signal.removeEventListener('abort', giveUp);
        for (const socket of trying) if (socket !== winner) socket.destroy();
        trying.clear();
      };
      const giveUp = (): void => {
        stop();
        reject(firstError ?? signal.reason);
      };
      const tryNext = (): void => {
        const host = trying.size < MAX_ADDRESSES_AT_ONCE && addresses.shift();
        if (!host) return;
        const socket = connect({ host, port, noDelay: true });
        trying.add(socket);
        socket.once('connect', () => {
          stop(socket);
          resolve(socket);
        });
        socket.on('error', (error) => {
          if (!trying.delete(socket)) return;
          // That this machine has no route for a family says less about the merchant than any other error.
          if (!firstError || (firstError as NodeJS.ErrnoException).code === 'ENETUNREACH') firstError = error;
          tryNext();
          if (trying.size === 0) giveUp();
        });
      };

      const timer = setInterval(tryNext, HEAD_START_MS);
      signal.addEventListener('abort', giveUp);
      tryNext();
    });
  }

  async #secure(
    plain: net.Socket,
    { host, secureContext, peer }: { host: string; secureContext: tls.SecureContext; peer: string },
    signal: AbortSignal,
  ): Promise<net.Socket> {
    const socket = tls.connect({
      socket: plain,
      host,
      servername: net.isIP(host) ? undefined : host.replace(/\.$/, ''),
      secureContext,
      session: this.#sessions.get(peer),
    });
    // A session is used once, so one that the server chokes on cannot fail the next call too.
    this.#sessions.delete(peer);
    socket.on('session', (session) => {
      if (this.#sessions.size >= MAX_TLS_SESSIONS) this.#sessions.clear();
      this.#sessions.set(peer, session);
    });
    try {
      await once(socket, 'secureConnect', { signal });
      return socket;
    } catch (error) {
      socket.on('error', () => undefined).destroy();
      throw error;
    }
  }
}

/** So that a host whose IPv6 addresses all hang is soon tried over IPv4, and the other way round. */
function alternateFamilies(addresses: readonly LookupAddress[]): string[] {
  const preferred = addresses.filter(({ family }) => family === addresses[0]?.family);
  const others = addresses.filter(({ family }) => family !== addresses[0]?.family);
  return addresses.flatMap((_, index) => [preferred[index], others[index]].flatMap((each) => each?.address ?? []));
}

function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    work.then(resolve, reject);
  });
}
