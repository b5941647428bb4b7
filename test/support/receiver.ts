import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * A loopback server that plays merchants. `respond(request, response)` answers with a status, with
 * `{status, headers, body, afterMs}`, with `'hang'`, or with `'handled'` once it has used the raw response itself.
 */
export async function startReceiver(now = Date.now) {
  const inboxes = new Map();
  let connections = 0;

  const server = createServer({ keepAliveTimeout: 60_000 }, async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => undefined);
    const inbox = inboxes.get(incoming.url.split('/')[1]);
    if (!chunks) return;
    if (!inbox) return response.writeHead(404).end();
    const body = Buffer.concat(chunks).toString();
    const request = {
      path: incoming.url,
      headers: incoming.headers,
      id: incoming.headers['webhook-id'],
      body,
      at: now(),
      get data() {
        return JSON.parse(body).data;
      },
    };
    inbox.requests.push(request);
    const answer = await inbox.respond(request, response);
    if (answer === 'hang' || answer === 'handled') return;
    const {
      status = 200,
      headers,
      body: text = '',
      afterMs = 0,
    } = typeof answer === 'number' ? { status: answer } : answer;
    if (afterMs) await new Promise((resolve) => setTimeout(resolve, afterMs));
    if (status < 300) inbox.accepted.push(request);
    response.writeHead(status, headers).end(text);
  });
  server.on('connection', () => connections++);
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
  const { port } = server.address();

  return {
    port,
    connections: () => connections,
    /** `requests` has every call and `accepted` those answered with 2xx. Set `respond` to change how it answers. */
    inbox(respond = () => 200) {
      const name = `inbox-${inboxes.size}`;
      const inbox = { url: `http://127.0.0.1:${port}/${name}`, requests: [], accepted: [], respond };
      inboxes.set(name, inbox);
      return inbox;
    },
    close: () => server.close().closeAllConnections(),
  };
}
