// Builds the console into dist/console, or into the folder that is given.
import { mkdir, mkdtemp, readdir, rename, rm, utimes } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const root = fileURLToPath(new URL('.', import.meta.url));
const cache = join(root, '../.cache');
const target = resolve(process.argv[2] ?? join(root, '../dist/console'));
const startedAt = new Date();

/** Vite would put an empty module in its place, which fails only once a browser calls it. */
const refuseNodeModules = {
  name: 'refuse-node-modules',
  enforce: 'pre',
  resolveId(source, importer) {
    if (source.startsWith('node:')) throw new Error(`${importer} imports ${source}, which no browser has`);
  },
};

// A test runner sets this to "test", which would bundle React's development build.
process.env.NODE_ENV = 'production';
await mkdir(cache, { recursive: true });
const draft = await mkdtemp(join(cache, 'console-'));
try {
  await build({
    root,
    base: './',
    configFile: false,
    logLevel: 'error',
    plugins: [refuseNodeModules],
    html: { cspNonce: '__CSP_NONCE__' },
    build: { outDir: draft, assetsInlineLimit: 0, reportCompressedSize: false, license: { fileName: 'licenses.md' } },
  });
  // Dated back, so that a source that changed during the build counts as newer.
  await utimes(join(draft, 'index.html'), startedAt, startedAt);

  // One rename a file and the page last, so that a reader or a second build never meets half a console.
  const assets = await readdir(join(draft, 'assets'));
  await mkdir(join(target, 'assets'), { recursive: true });
  for (const file of [...assets.map((name) => join('assets', name)), 'licenses.md', 'index.html']) {
    await rename(join(draft, file), join(target, file));
  }
  for (const name of await readdir(join(target, 'assets'))) {
    if (!assets.includes(name)) await rm(join(target, 'assets', name), { force: true });
  }
} finally {
  await rm(draft, { recursive: true, force: true });
}
