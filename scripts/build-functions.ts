import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';
import type { FunctionName } from '../infra/arns.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

const FUNCTIONS: readonly FunctionName[] = ['api', 'cleanup', 'control', 'deliver', 'forward'];

/** The SDK is bundled in: that starts faster than the runtime's copy, and is the version that the tests ran. */
export const FUNCTION_BUILD_OPTIONS = {
  absWorkingDir: ROOT,
  bundle: true,
  minify: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // The SDK's ES modules can be shaken down to the commands in use; its CommonJS cannot.
  mainFields: ['module', 'main'],
  outExtension: { '.js': '.mjs' },
  banner: { js: "import{createRequire as bmqRequire}from'node:module';const require=bmqRequire(import.meta.url);" },
  logLevel: 'warning',
} satisfies BuildOptions;

/** Writes `NAME/index.mjs` for each function, and the console into `api/console`. */
export async function buildFunctions(outdir: string): Promise<void> {
  const entryPoints = Object.fromEntries(FUNCTIONS.map((name) => [`${name}/index`, `functions/${name}/lambda.ts`]));
  await build({ ...FUNCTION_BUILD_OPTIONS, entryPoints, outdir });
}
