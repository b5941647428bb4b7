import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { extname, join, posix } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { APIGatewayProxyEvent } from 'aws-lambda';
import { Hono } from 'hono';
import { accepts } from 'hono/accepts';

/** The build leaves this wherever the page needs the nonce. */
const NONCE_PLACEHOLDER = '__CSP_NONCE__';

const JAVASCRIPT = 'text/javascript; charset=utf-8';
const ASSET_TYPES: Readonly<Record<string, string>> = {
  '.css': 'text/css; charset=utf-8',
  '.js': JAVASCRIPT,
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

const NOT_BUILT = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>bmq</title>
<script src="ask-again.js"></script>
<style nonce="${NONCE_PLACEHOLDER}">body { font: 16px system-ui; text-align: center; margin-top: 30vh }</style>
<h1>The console is being built</h1>
<p>It opens here in a few seconds. If it does not, run <code>npm run build:console</code>.</p>
</html>`;

/** The component library writes its theme into style elements, which is what the nonce is for. */
function securityHeaders(nonce?: string): Record<string, string> {
  const policy = [
    "default-src 'none'",
    ...['script', 'connect', 'font', 'img'].map((kind) => `${kind}-src 'self'`),
    `style-src 'self'${nonce ? ` 'nonce-${nonce}'` : ''}`,
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  ];
  return {
    'content-security-policy': policy.join('; '),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
  };
}

function readIfThere(file: string): Promise<Buffer | undefined> {
  return readFile(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    throw error;
  });
}

type Environment = { Bindings: Pick<APIGatewayProxyEvent, 'requestContext'> };

/** Serves the built console to anyone. It holds no data, and asks for a key before it fetches any. */
export function consoleFiles(dir: string): Hono<Environment> {
  const app = new Hono<Environment>();
  const zipped = new Map<string, Buffer>();

  app.get('/', async (context) => {
    // The page's URLs are relative, so from /prod they would miss the stage.
    const askedFor = context.env.requestContext?.path ?? '/';
    if (!askedFor.endsWith('/')) return context.redirect(`./${posix.basename(askedFor)}/`);

    const page = await readIfThere(join(dir, 'index.html'));
    const nonce = randomBytes(16).toString('base64');
    return context.html((page?.toString() ?? NOT_BUILT).replaceAll(NONCE_PLACEHOLDER, nonce), page ? 200 : 503, {
      ...securityHeaders(nonce),
      'cache-control': 'no-store',
    });
  });

  // A Refresh header would not do: on an address with a fragment, a browser only scrolls.
  app.get('/ask-again.js', (context) =>
    context.body('setTimeout(() => location.reload(), 1000);', 200, {
      ...securityHeaders(),
      'content-type': JAVASCRIPT,
    }),
  );

  app.get('/assets/:name', async (context) => {
    const name = context.req.param('name');
    const type = /^[\w-][\w.-]{0,127}$/.test(name) && ASSET_TYPES[extname(name)];
    const bytes = type && (await readIfThere(join(dir, 'assets', name)));
    if (!type || !bytes) return context.notFound();

    const encoding = accepts(context, { header: 'Accept-Encoding', supports: ['gzip'], default: 'identity' });
    const zip = encoding === 'gzip' && !type.startsWith('font/');
    if (zip && !zipped.has(name)) zipped.set(name, gzipSync(bytes));
    return new Response(zip ? zipped.get(name) : bytes, {
      headers: {
        ...securityHeaders(),
        'content-type': type,
        // Each name holds a hash of the content.
        'cache-control': 'public, max-age=31536000, immutable',
        vary: 'accept-encoding',
        ...(zip && { 'content-encoding': 'gzip' }),
      },
    });
  });

  return app;
}
