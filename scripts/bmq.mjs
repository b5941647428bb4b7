// The `bmq` command, run from a checkout's TypeScript source.
await import('./install-missing.mjs');
await import('./ensure-console.mjs');
(await import('tsx/esm/api')).register();
// npm runs scripts in the project's folder, and a file name means what it meant where it was typed.
process.chdir(process.env.INIT_CWD ?? '.');
await import('../cli/main.ts');
