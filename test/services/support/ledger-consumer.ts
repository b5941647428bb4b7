// A process that books transfers, and kills itself at the point that its parent chose.
import { createServer } from 'node:http';
import { Pool } from 'pg';
import { z } from 'zod';
import { createConsumer, exactlyOnce, nodeListener, webhookReceiver } from '../../../consumer/consumer.ts';
import { postgresStore, transaction } from '../../../consumer/postgres.ts';

const { url, secret, checked, crash } = JSON.parse(process.argv[2]);
const pool = new Pool({ connectionString: url });

let visits = 0;
function reach(point) {
  if (point === crash?.point && ++visits === crash.visit) process.kill(process.pid, 'SIGKILL');
}

async function book({ data: { from, to, cents } }, tx) {
  reach('after the claim');
  // Accounts are locked in one order, so that transfers cannot deadlock.
  for (const id of [from, to].sort((a, b) => a - b)) {
    await tx.query('UPDATE accounts SET cents = cents + $2 WHERE id = $1', [id, id === to ? cents : -cents]);
    reach(id === Math.min(from, to) ? 'between the writes' : 'before the commit');
  }
}

const schema = z.object({ from: z.int(), to: z.int(), cents: z.int() });
const consumer = createConsumer({ name: 'ledger' });
if (checked) consumer.on('transfer', { schema, mode: exactlyOnce(postgresStore(pool)) }, book);
else consumer.on('transfer', { schema }, (message) => transaction(pool, (tx) => book(message, tx)));

const receiver = webhookReceiver(consumer, { secret });
const listener = nodeListener((request) => receiver(request).finally(() => reach('before the reply')));
const server = createServer(listener).listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
