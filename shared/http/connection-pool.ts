import type { Connection } from './connection.ts';

/** With the calls in flight and the SDK's own sockets, this stays under Lambda's 1,024 file descriptors. */
const MAX_IDLE_CONNECTIONS = 400;
/** A firewall may forget an older connection without telling either side, and a call over it would hang. */
const MAX_IDLE_MS = 30_000;

/** Connections that are kept open between calls, by `peerKey`. */
export class ConnectionPool {
  /** Oldest first. */
  readonly #idle = new Map<Connection, { readonly peer: string; readonly since: number }>();
  readonly #byPeer = new Map<string, Connection[]>();
  // No timer runs while Lambda is frozen, so `take` checks the age as well.
  readonly #timer = setInterval(() => this.#closeOld(), MAX_IDLE_MS / 6).unref();

  /** The one that was used last, which the server is the least likely to have dropped. */
  take(peer: string): Connection | undefined {
    this.#closeOld();
    for (const connection of this.#byPeer.get(peer)?.toReversed() ?? []) {
      this.#remove(connection, peer);
      if (connection.isIdle) return connection;
      connection.close();
    }
    return undefined;
  }

  put(peer: string, connection: Connection): void {
    connection.rest();
    this.#idle.set(connection, { peer, since: Date.now() });
    this.#byPeer.set(peer, [...(this.#byPeer.get(peer) ?? []), connection]);
    this.#closeOld();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#closeOld(Infinity);
  }

  #closeOld(idleBefore = Date.now() - MAX_IDLE_MS): void {
    for (const [connection, { peer, since }] of this.#idle) {
      if (since > idleBefore && this.#idle.size <= MAX_IDLE_CONNECTIONS) return;
      this.#remove(connection, peer);
      connection.close();
    }
  }

  #remove(connection: Connection, peer: string): void {
    this.#idle.delete(connection);
    const others = this.#byPeer.get(peer)?.filter((other) => other !== connection) ?? [];
    if (others.length > 0) this.#byPeer.set(peer, others);
    else this.#byPeer.delete(peer);
  }
}
