import { Webhook } from 'standardwebhooks';
import { describe, expect, it } from 'vitest';
import { runBmq } from '../support/sandbox-process.ts';
import { savedSecrets, useCli } from './support.ts';

const example = (name) => `examples/moving-in/${name}`;

describe('a platform that moves in', () => {
  const h = useCli({ stage: 'prod' });

  it('imports 200 merchants, applies the order types, and delivers each order once, signed', async () => {
    const shops = Array.from({ length: 200 }, (_, n) => ({ id: String(n).padStart(4, '0'), ...h.receiver.inbox() }));
    const rows = shops.map(({ id, url }) => `${id},店 ${id},${url},order.paid;order.cancelled`);
    const sheet = h.file(['merchantId,name,url,messageTypes', ...rows].join('\n'));
    const order = (id) => `{"order":{"id":240000000000000${id},"status":32000,"total":10.50}}`;
    const orders = h.file(shops.map(({ id }) => `{"merchantId":"${id}","data":${order(id)}}`).join('\n'));
    const secretsPath = h.path();
    const options = { env: { BMQ_URL: `${h.url}/` } };

    expect((await h.bmq(['import', sheet, '--secrets-out', secretsPath, '--json'], options)).json.created).toBe(400);
    expect((await h.bmq(['apply', example('order-types.yaml')], options)).code).toBe(0);
    for (const _ of ['first', 'again']) {
      const { stdout } = await h.bmq(['publish', orders, '--topic', 'order.statusChanged'], options);
      expect(stdout).toBe('Published 200 events.\n');
      await h.until(() => shops.every(({ accepted }) => accepted.length > 0));
    }

    const secrets = savedSecrets(secretsPath);
    for (const { id, requests } of shops) {
      expect(requests).toHaveLength(1);
      const [{ body, headers }] = requests;
      expect(new Webhook(secrets[`${id}/main`]).verify(body, headers).type).toBe('order.paid');
      expect(body).toContain(`{"orderId":"240000000000000${id}","total":10.50,"deliveryFee":0.00,"method":"other"}`);
    }
  });

  it('takes the example files', async () => {
    expect((await h.bmq(['import', example('merchants.csv'), '--dry-run', '--json'])).json.created).toBe(7);
    const merchants = h.file('merchantId\n007\n1042\n9007199254740993');
    await h.bmq(['import', merchants]);
    expect((await h.bmq(['publish', example('orders.jsonl'), '--json'])).json).toMatchObject({ accepted: 5 });
  });

  it('prints a whole export from a real process', async () => {
    const child = runBmq(['export', '--json'], { BMQ_URL: h.url, BMQ_KEY: h.adminKey });
    expect(await child.exited).toBe(0);
    expect(JSON.parse(child.output().slice(child.output().indexOf('{'))).merchants).toHaveLength(203);
  });
});
