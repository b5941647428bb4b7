import { describe, expect, it } from 'vitest';
import { expectProblem } from '../api/support.ts';
import { dataOf, useEvents } from './support.ts';

const bmq = useEvents();
const typesOf = ({ requests }) => requests.map(({ body }) => JSON.parse(body).type).sort();
const put = (id, settings) =>
  bmq.api('PUT', `/v1/merchants/shop/endpoints/${id}`, {
    url: bmq.receiver.inbox().url,
    messageTypes: ['*'],
    ...settings,
  });

describe('a prefix', () => {
  it('takes the types that start with it, also later ones, and no others', async () => {
    const shop = await bmq.addMerchant('shop', { types: ['order.*', 'order.paid', 'odrer.*'] });
    const names = ['order.paid', 'order.item.added', 'order', 'orders.closed', 'orderXpaid'];
    await Promise.all(names.map((name) => bmq.addType(name)));
    for (const name of names) await bmq.publish(name, 'shop');
    await bmq.settle();
    expect(typesOf(shop)).toEqual(['order.item.added', 'order.paid']);
    expect((await bmq.ok('GET', '/v1/merchants/shop/endpoints/main')).unknownMessageTypes).toEqual(['odrer.*']);
    expect(await bmq.list('/v1/merchants', { subscribesTo: 'order.item.added' })).toHaveLength(1);
  });

  it('must end in a separator and one star', async () => {
    await bmq.addMerchant('shop');
    for (const pattern of ['*.paid', 'order*', 'order.*.added', 'order.**', '.*']) {
      expectProblem(await put('x', { messageTypes: [pattern] }), 400, 'messageTypes.0', /prefix such as order\.\*/);
    }
  });
});

describe("an endpoint's when", () => {
  const inCity = (value) => ({ when: [{ path: 'city', op: 'eq', value }] });

  it('looks at the converted data, and the event is filtered only if every endpoint leaves it out', async () => {
    await bmq.addType('order', { fields: [{ name: 'city', from: 'store.city' }] });
    const beijing = await bmq.addMerchant('shop', { endpoint: inCity('北京') });
    const wuhan = bmq.receiver.inbox();
    await put('wuhan', { url: wuhan.url, ...inCity('武汉') });
    for (const [id, city] of [
      ['e1', '北京'],
      ['e2', '上海'],
    ])
      await bmq.publish('order', 'shop', { store: { city } }, id);
    expect(await bmq.outcomes('shop')).toEqual(['e1 order:routed', 'e2 order:filtered']);
    expect([dataOf(beijing), dataOf(wuhan)]).toEqual([[{ city: '北京' }], []]);
    const [{ outcomes }] = await bmq.events({ merchantId: 'shop', outcome: 'filtered' });
    expect(outcomes[0].reason).toBe('endpoint main: city is "上海", not "北京"');

    await put('wuhan', { url: wuhan.url, ...inCity('上海') });
    await bmq.runJob({ action: 'replay-unsent', merchantId: 'shop' });
    await bmq.advance(3000);
    expect([beijing.requests.length, dataOf(wuhan)]).toEqual([1, [{ city: '上海' }]]);
  });

  it('cannot probe what the rule keeps from the merchant', async () => {
    await bmq.addType('order', { fields: [{ name: 'n', from: 'n' }] });
    const shop = await bmq.addMerchant('shop', { endpoint: { when: [{ path: '$.cost', op: 'gt', value: 1 }] } });
    await bmq.publish('order', 'shop', { n: 1, cost: 7 });
    await bmq.settle();
    expect(shop.requests).toEqual([]);
  });

  it('that cannot judge an event keeps it as a rejection until it can, and holds up no other endpoint', async () => {
    await bmq.addType('order');
    const late = { path: 'day', op: 'gte', value: '2026-01-15' };
    const picky = await bmq.addMerchant('shop', { endpoint: { when: [late] } });
    const other = await bmq.addEndpoint('shop', 'other');
    await bmq.publish('order', 'shop', { day: '01/02/2026' }, 'e1');
    expect(await bmq.outcomes('shop')).toEqual(['e1 order:routed order:rejected']);
    await bmq.runJob({ action: 'replay-rejections' });
    expect(await bmq.list('/v1/rejections')).toMatchObject([{ reason: expect.stringMatching(/^endpoint main: /) }]);

    await put('main', { url: picky.url, when: [{ ...late, dateOrder: 'day-first' }] });
    await bmq.runJob({ action: 'replay-rejections' });
    expect(await bmq.outcomes('shop')).toEqual(['e1 order:routed']);
    expect([picky.requests.length, other.requests.length]).toEqual([1, 1]);
  });

  it('is checked as a rule is', async () => {
    await bmq.addMerchant('shop');
    expectProblem(await put('x', { when: [{ path: 'city', op: 'is', value: 1 }] }), 400, 'when.0.op');
    expectProblem(await put('x', { when: [{ path: 'city', op: 'in', value: 1 }] }), 400, 'when.0.value');
    expect((await put('x', { when: [] })).body.when).toBeUndefined();
  });
});
