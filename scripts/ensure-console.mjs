// Builds a checkout's console when its page is asked for and is missing or older than its sources.
import { spawn } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const page = join(root, 'dist/console/index.html');
const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function sourcesChangedAt() {
  const files = ['console', 'shared/api', 'shared/domain'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  return Math.max(...[...files, 'package-lock.json'].map((file) => changedAt(join(root, file))));
}

let building;
let triedInVain;

subscribe('http.server.request.start', ({ request }) => {
  if (building || request.method !== 'GET' || !/^\/(\?|$)/.test(request.url)) return;
  const sources = sourcesChangedAt();
  if (changedAt(page) >= sources || triedInVain === sources) return;

  // Without its page the API answers "being built", and has the browser ask again.
  rmSync(page, { force: true });
  building = spawn(process.execPath, [join(root, 'console/build.mjs')], { stdio: ['ignore', 2, 2] });
  building.on('close', () => {
    building = undefined;
    // A build that failed, or whose sources are dated in the future, would otherwise be repeated without end.
    if (changedAt(page) < sources) triedInVain = sources;
  });
});

process.on('exit', () => building?.kill());
