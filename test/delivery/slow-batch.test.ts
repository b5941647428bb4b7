import { expect, it } from 'vitest';
import { ERASURE_NOTICE_MS } from '../../shared/domain/events/erasure.ts';
import { useEvents } from '../events/support.ts';

const bmq = useEvents();

it('records a slow success although the catalog cannot be read again after it', async () => {
  await bmq.addType('order', { delivery: { timeoutMs: 15_000 }, degradation: { enabled: false } });
  let failedReads = 0;
  const respond = async () => {
    if (shop.requests.length > 1) return 200;
    await bmq.clock.sleep(ERASURE_NOTICE_MS + 100);
    bmq.trap.around = (call, send) => {
      if (call.fn !== 'deliver' || call.command !== 'BatchGetItem') return send();
      bmq.trap.around = undefined;
      failedReads++;
      throw new Error('injected');
    };
    return 200;
  };
  const shop = await bmq.addMerchant('shop', { respond });
  await bmq.publish('order', 'shop');
  await bmq.advance(60_000);
  expect([failedReads, shop.requests.length]).toEqual([1, 1]);
});
