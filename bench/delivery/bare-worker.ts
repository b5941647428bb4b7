import { Agent, request } from 'node:http';
import type { SqsHandler } from '../../shared/aws/sqs-handler.ts';
import type { Table } from '../../shared/aws/table.ts';
import { newSecret, standardBody, standardSignature } from '../../shared/protocol/standard.ts';

/**
 * The baseline: it signs and posts, with no rules, configuration, dedup, log or counters. With a `table` it also makes
 * the writes that no worker with dedup and a log can do without: a conditional one before each call, and one batch after.
 */
export function bareWorker(url: string, table?: Table): SqsHandler {
  const agent = new Agent({ keepAlive: true });
  const secret = newSecret();

  const post = async (queued: string): Promise<unknown> => {
    const { id, time, detail } = JSON.parse(queued);
    await table?.put({ pk: id, sk: '-' }, { expression: 'attribute_not_exists(#pk)' });
    const signed = {
      id,
      timestampSeconds: Math.floor(Date.now() / 1000),
      body: standardBody('order', time, JSON.stringify(detail)),
    };
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': signed.timestampSeconds,
      'webhook-signature': standardSignature(secret, signed),
    };
    return new Promise((resolve, reject) => {
      request(url, { method: 'POST', agent, headers }, (response) => response.resume().on('end', resolve))
        .on('error', reject)
        .end(signed.body);
    });
  };

  return async ({ Records }) => {
    await Promise.all(Records.map(({ body }) => post(body)));
    await table?.putMany(
      Records.map(({ messageId: id, body }) => ({ pk: id, sk: '-', listPk: id, listSk: '-', body })),
    );
    return { batchItemFailures: [] };
  };
}
