import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';

export class FolderInUseError extends Error {
  override readonly name = 'FolderInUseError';

  constructor(dir: string) {
    super(`The folder ${dir} is in use by another sandbox. Stop that one, or choose another folder with --data.`);
  }
}

/** Takes the sandbox's folder for this process. LevelDB's lock is the operating system's, so it goes with a `kill -9`. */
export async function lockFolder(dir: string): Promise<{ release(): Promise<void> }> {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const lock = new ClassicLevel(join(dir, 'lock'));
  await lock.open().catch((error: Error & { cause?: { code?: string } }) => {
    throw error.cause?.code === 'LEVEL_LOCKED' ? new FolderInUseError(dir) : error;
  });
  return { release: () => lock.close() };
}

/** Made once per folder, so that a restart does not sign anybody out. */
export function folderAdminKey(dir: string): string {
  const file = join(dir, 'admin-key');
  if (!existsSync(file)) writeFileSync(file, `bmq_${randomBytes(24).toString('base64url')}\n`, { mode: 0o600 });
  return readFileSync(file, 'utf8').trim();
}
