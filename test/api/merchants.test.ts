import { describe, expect, it } from 'vitest';
import { expectProblem, useHarness } from './support.ts';

const h = useHarness();
const path = (id) => `/v1/merchants/${id}`;

describe('a merchant', () => {
  it.each([
    ['+86 138-0013-8000', '+8613800138000'],
    ['(+86) 138 0013 8000', '+8613800138000'],
    ['＋８６　１３８００１３８０００', '+8613800138000'],
    ['\u202A+1 (555) 010\u20110000\u202C ', '+15550100000'],
    ['+44 (0)7700 900123', '+447700900123'],
  ])('has the phone %s stored once, as %s', async (typed, phone) => {
    expect((await h.ok('PUT', path('phone'), { phones: [typed, phone] })).phones).toEqual([phone]);
  });

  it.each([
    ['138 0013 8000', /country code/],
    ['+86 138', /whole phone number/],
    ['+1 555 010 0000 ext. 12', /take an SMS/],
  ])('cannot have the phone %s', async (typed, message) => {
    expectProblem(await h.api('PUT', path('phone'), { phones: [typed] }), 400, 'phones.0', message);
  });

  it('is not reset by an empty body, and has its name on one line', async () => {
    await h.ok('PUT', path('phone'), { name: ' Corner\r\nBakery\u00A0' });
    expectProblem(await h.api('PUT', path('phone')), 400, [], /empty/);
    expect((await h.ok('GET', path('phone'))).name).toBe('Corner Bakery');
  });

  it('keeps its endpoints, pauses, pins and mutes through a PUT', async () => {
    await h.addType('order');
    await h.addMerchant('kept', { merchant: { name: 'Before' } });
    await h.ok('PUT', `${path('kept')}/pauses/%2A`);
    await h.ok('PUT', `${path('kept')}/degradation/order`, { degraded: true });
    await h.ok('PUT', `${path('kept')}/mute`, { minutes: 1 });
    const before = await h.ok('GET', path('kept'));
    expect(before).toMatchObject({ version: 1, endpointCount: 1, degraded: ['order'], pauses: [{ messageType: '*' }] });
    expect(await h.ok('PUT', path('kept'), before)).toEqual(before);

    const after = await h.ok('PUT', path('kept'), {}, { headers: { 'if-match': '"1"' } });
    expect(after).toEqual({ ...before, name: undefined, version: 2, updatedAt: after.updatedAt });
    expectProblem(await h.api('PUT', path('kept'), {}, { headers: { 'if-match': '"1"' } }), 412);
    await h.advance(61_000);
    expect((await h.ok('GET', path('kept'))).mutes).toEqual({});
  });

  it('is listed as degraded while it is pinned so', async () => {
    expect(await h.list('/v1/degraded')).toEqual([{ merchantId: 'kept', messageType: 'order', pinned: true }]);
    await h.ok('DELETE', `${path('kept')}/degradation/order`);
    expect(await h.list('/v1/degraded')).toEqual([]);
  });

  it('is listed as degraded once it was found slow', async () => {
    await h.addType('quick', { degradation: { slowMs: 10 } });
    await h.addMerchant('slow', { respond: () => ({ afterMs: 60 }) });
    await h.publishMany('quick', 'slow', 5);
    const entry = await h.until(async () => (await h.list('/v1/degraded'))[0]);
    expect(entry).toEqual({ merchantId: 'slow', messageType: 'quick', pinned: false, since: expect.any(String) });
  });

  it('does not seem paused or resumed when it is not', async () => {
    expectProblem(await h.api('PUT', `${path('kept')}/pauses/ordr`), 404, undefined, /"ordr"/);
    expectProblem(await h.api('DELETE', `${path('kept')}/pauses/order`), 409, undefined, /\*/);
    expect((await h.api('DELETE', `${path('kept')}/pauses/*`)).status).toBe(204);
    expect((await h.ok('GET', path('kept'))).pauses).toEqual([]);
  });

  it('is found by name, id or tier', async () => {
    await h.ok('PUT', path('007'), { name: '北京 Bakehouse', tier: 'key' });
    const ids = async (query) => (await h.list('/v1/merchants', query)).map(({ id }) => id);
    expect(await ids({ limit: 1 })).toEqual(['007', 'kept', 'phone', 'slow']);
    for (const query of [{ search: '北京 bak' }, { search: '00' }, { tier: 'key' }])
      expect(await ids(query)).toEqual(['007']);
  });

  it('is listed in pages that Lambda can return, however large its endpoints', async () => {
    const headers = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`x-${n}`, 'v']));
    const messageTypes = Array.from({ length: 300 }, (_, n) => String(n).padEnd(128, '-'));
    for (let n = 0; n < 70; n++) await h.addMerchant(`large-${n}`, { types: messageTypes, endpoint: { headers } });
    const query = { search: 'large', include: 'endpoints', limit: 1000 };
    const first = await h.ok('GET', `/v1/merchants?${new URLSearchParams(query)}`);
    expect(first.items.length).toBeLessThan(70);
    expect(await h.list('/v1/merchants', query)).toHaveLength(70);
  });
});
