import { execFile } from 'node:child_process';
import { explicitAck } from 'bmq/consumer';
import { z } from 'zod';
import { consumer } from './webhook.ts';

consumer.on(
  'label.ready',
  { schema: z.object({ text: z.string() }) },
  explicitAck(({ data }, ack) => {
    const printer = execFile('lp', { signal: ack.signal }, (error) => (error ? ack.fail(error) : ack.done()));
    printer.stdin?.on('error', ack.fail).end(data.text);
  }),
);
