// Runs `npm ci` when node_modules does not hold what the lock file asks for.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const packagesOf = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {});
const installed = packagesOf('node_modules/.package-lock.json');
const isMissing = ([path, wanted]) => path !== '' && !wanted.optional && installed[path]?.version !== wanted.version;

if (Object.entries(packagesOf('package-lock.json')).some(isMissing)) {
  console.error('Installing dependencies…');
  const { status } = spawnSync('npm ci --include=dev --ignore-scripts', { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
