// Builds the console into dist/console, or into the folder that is given.
import { mkdir, readdir, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const root = fileURLToPath(new URL('.', import.meta.url));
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
const { output } = await build({
  root,
  base: './',
  configFile: false,
  logLevel: 'error',
  plugins: [refuseNodeModules],
  html: { cspNonce: '__CSP_NONCE__' },
  build: { write: false, assetsInlineLimit: 0, license: { fileName: 'licenses.md' } },
});

// One rename a file and the page last, so that a reader or a second build never meets half a console.
const isPage = ({ fileName }) => fileName === 'index.html';
await mkdir(join(target, 'assets'), { recursive: true });
for (const { fileName, code, source } of output.toSorted((a, b) => isPage(a) - isPage(b))) {
  const draft = join(target, `${process.pid}.tmp`);
  await writeFile(draft, code ?? source);
  // Dated back, so that a source that changed during the build counts as newer.
  await utimes(draft, startedAt, startedAt);
  await rename(draft, join(target, fileName));
}
for (const name of await readdir(join(target, 'assets'))) {
  if (!output.some(({ fileName }) => fileName === `assets/${name}`))
    await rm(join(target, 'assets', name), { force: true });
}
