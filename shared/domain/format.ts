/** The version that every stored item and queued message carries. Raise it only together with a migration. */
export const FORMAT_VERSION = 1;

export class FormatError extends Error {
  override readonly name = 'FormatError';

  constructor(what: string, version: unknown) {
    super(`${what} has format version ${version}, and this release of bmq reads version ${FORMAT_VERSION}`);
  }
}
