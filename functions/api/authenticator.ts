import type { Caller } from '../../shared/api/keys.ts';
import { ApiError } from './http/problem.ts';
import type { Services } from './services.ts';
import { hashOf, keyIdOf, matchesHash } from './stores/key-store.ts';

const ROOT: Caller = { keyId: 'root', role: 'admin' };

export class Authenticator {
  constructor(private readonly services: Services) {}

  async callerOf(authorization: string | undefined): Promise<Caller> {
    const key = /^Bearer +(.+)$/i.exec(authorization ?? '')?.[1];
    if (key === undefined) throw new ApiError(401, 'Send a key in the header "Authorization: Bearer KEY".');
    const caller = await (keyIdOf(key) === undefined ? this.#root(key) : this.services.keys.callerOf(key));
    if (!caller) throw new ApiError(401, 'The key is unknown or was revoked.');
    return caller;
  }

  async #root(key: string): Promise<Caller | undefined> {
    const adminKey = (await this.services.runtime.adminKey())?.trim();
    return adminKey && matchesHash(key, hashOf(adminKey)) ? ROOT : undefined;
  }
}
