import { beforeEach, describe, expect, it } from 'vitest';
import { expectProblem } from '../api/support.ts';
import { dataOf, useEvents } from '../events/support.ts';

const bmq = useEvents();
const TYPE = '/v1/message-types/order';
const ROLLOUT = `${TYPE}/rollout`;
const shaped = (name, more = {}) => ({ topic: 'order', fields: [{ name, from: 'n' }], ...more });
const rollOut = (merchants, definition = shaped('new')) => bmq.ok('PUT', ROLLOUT, { definition, merchants });
let [pilot, other] = [];

async function publishToAll(n) {
  for (const id of ['pilot', 'other']) await bmq.publish('order', id, { n }, `e${n}`);
  await bmq.advance(1500);
}

beforeEach(async () => {
  await bmq.addType('order', shaped('old'));
  [pilot, other] = [await bmq.addMerchant('pilot'), await bmq.addMerchant('other')];
});

describe('a rollout', () => {
  it('gives the chosen the new rule, and everyone once it is promoted as the next version', async () => {
    await rollOut(['other'], shaped('abandoned'));
    await bmq.ok('DELETE', ROLLOUT);
    await rollOut(['pilot']);
    await publishToAll(1);
    expect(await bmq.ok('GET', TYPE)).toMatchObject({ version: 1, rollout: { merchants: ['pilot'] } });
    expect(await bmq.deliveries('pilot')).toMatchObject([{ ruleVersion: 1, inRollout: true }]);
    const promoted = await bmq.ok('POST', `${ROLLOUT}/promote`);
    expect([promoted.version, promoted.fields, promoted.rollout]).toEqual([2, shaped('new').fields, undefined]);
    await publishToAll(2);
    expect([dataOf(pilot), dataOf(other)]).toEqual([
      [{ new: 1 }, { new: 2 }],
      [{ old: 1 }, { new: 2 }],
    ]);
    for (const [method, path] of [
      ['POST', `${ROLLOUT}/promote`],
      ['DELETE', ROLLOUT],
      ['GET', ROLLOUT],
    ]) {
      expectProblem(await bmq.api(method, path), 404, undefined, /no rollout/);
    }
  });

  it('counts both rules side by side, across the roll-up, and anew for a new definition', async () => {
    await publishToAll(0);
    const strict = { fields: [{ name: 'new', from: 'n', required: true }], when: [{ path: 'n', op: 'ne', value: 2 }] };
    await rollOut(['pilot'], shaped('new', strict));
    pilot.respond = () => ({ status: 422, headers: { 'bmq-outcome': 'reject' } });
    for (const n of [1, 2, undefined]) await publishToAll(n);
    const results = {
      current: { attempts: 3, failures: 0, filtered: 0, rejected: 0 },
      next: { attempts: 1, failures: 1, filtered: 1, rejected: 1 },
    };
    expect((await bmq.ok('GET', ROLLOUT)).results).toMatchObject(results);
    await bmq.leap(3_600_000);
    await rollOut(['pilot', 'other'], shaped('new', strict));
    expect((await bmq.ok('GET', ROLLOUT)).results).toMatchObject(results);
    await rollOut(['pilot']);
    expect((await bmq.ok('GET', ROLLOUT)).results).toMatchObject({ current: { attempts: 0 }, next: { attempts: 0 } });
  });

  it('is undone for what it made by converting again, also a second time', async () => {
    for (const name of ['bad', 'worse']) {
      await rollOut(['pilot'], shaped(name));
      if (name === 'bad') await publishToAll(1);
      else await bmq.runJob({ action: 'reconvert', messageType: 'order' });
      await bmq.advance(2000);
      await bmq.ok('DELETE', ROLLOUT);
      await bmq.runJob({ action: 'reconvert', messageType: 'order' });
      await bmq.advance(2000);
    }
    expect([dataOf(pilot), dataOf(other)]).toEqual([[{ bad: 1 }, { old: 1 }, { worse: 1 }, { old: 1 }], [{ old: 1 }]]);
  });

  it('goes by who receives, and keeps what only the new rule rejects', async () => {
    await bmq.ok('PUT', '/v1/merchants/other', { partners: ['pilot'] });
    await rollOut(['pilot'], { topic: 'order', fields: [{ name: 'new', from: 'n', required: true }] });
    await bmq.publish('order', 'other', { n: 1 }, 'e1');
    await bmq.settle();
    await bmq.publish('order', 'other', {}, 'e2');
    expect(await bmq.outcomes('other')).toEqual(['e1 order:routed', 'e2 order:routed order:rejected']);
    await bmq.ok('DELETE', ROLLOUT);
    await bmq.runJob({ action: 'replay-rejections' });
    await bmq.advance(2000);
    expect([dataOf(pilot), dataOf(other)]).toEqual([
      [{ new: 1 }, {}],
      [{ old: 1 }, {}],
    ]);
  });

  it('refuses what cannot work, and changes to the type meanwhile', async () => {
    const put = (merchants, definition, options?) => bmq.api('PUT', ROLLOUT, { definition, merchants }, options);
    expectProblem(await put(['pilot', 'pilto'], shaped('new')), 422, 'merchants.1');
    expectProblem(await put([], shaped('new')), 400, 'merchants');
    expectProblem(await put(['pilot'], shaped('new', { topic: 'other', idPath: 'id' })), 400, [
      'definition.topic',
      'definition.idPath',
    ]);
    expectProblem(await put(['pilot'], shaped('a..b')), 400, 'definition.fields.0.name');
    expectProblem(
      await bmq.api('PUT', '/v1/message-types/odrer/rollout', { definition: shaped('new'), merchants: ['pilot'] }),
      404,
    );

    const { version } = await rollOut(['pilot']);
    expect(await bmq.ok('PUT', ROLLOUT, await bmq.ok('GET', ROLLOUT))).toMatchObject({ version });
    expect(await bmq.ok('PUT', TYPE, await bmq.ok('GET', TYPE))).toMatchObject({ version: 1, rollout: { version } });
    expectProblem(await bmq.api('PUT', TYPE, shaped('third')), 409, undefined, /has a rollout/);
    expectProblem(await bmq.api('POST', `${TYPE}/rollback`, { version: 1 }), 409);
    await bmq.ok('DELETE', '/v1/merchants/pilot');
    await rollOut(['pilot', 'other']);
    expectProblem(
      await bmq.api('POST', `${ROLLOUT}/promote`, undefined, { headers: { 'if-match': `"${version}"` } }),
      412,
    );
    await bmq.ok('DELETE', TYPE);
    expect((await bmq.addType('order', shaped('old'))).rollout).toBeUndefined();
  });
});

describe.each([
  ['starts', () => undefined, () => rollOut(['pilot']), { old: 1 }],
  ['ends', () => rollOut(['pilot']), () => bmq.ok('DELETE', ROLLOUT), { new: 1 }],
  ['is promoted', () => rollOut(['other']), () => bmq.ok('POST', `${ROLLOUT}/promote`), { old: 1 }],
  ['is widened', () => rollOut(['other']), () => rollOut(['other', 'pilot']), { old: 1 }],
])('no merchant gets an event in both shapes when a rollout %s', (_, before, change, shape) => {
  beforeEach(async () => void (await before()));

  it('before a retry, a second copy and a new endpoint', async () => {
    pilot.respond = () => (pilot.requests.length > 1 ? 200 : 503);
    await publishToAll(1);
    await change();
    const second = await bmq.addEndpoint('pilot', 'second');
    await publishToAll(1);
    await bmq.advance(10_000);
    expect([...dataOf(pilot), ...dataOf(second)]).toEqual([shape, shape, shape]);
  });

  it('after a call whose result was never recorded', async () => {
    bmq.trap.around = (call, send) =>
      call.fn === 'deliver' && pilot.requests.length > 0 ? Promise.reject(new Error('injected')) : send();
    await bmq.publish('order', 'pilot', { n: 1 });
    await bmq.advance(500);
    await change();
    bmq.trap.around = undefined;
    await bmq.until(() => pilot.requests.length === 2, 600_000);
    expect(dataOf(pilot)).toEqual([shape, shape]);
  });
});

describe('an audience', () => {
  it('keeps the type from everyone else, who can be sent their events once they join', async () => {
    const saved = await bmq.ok(
      'PUT',
      '/v1/message-types/order',
      shaped('old', { topic: 'order', audience: ['pilot', 'pilto'], example: { old: 0 } }),
    );
    expect(saved.unknownMerchants).toEqual(['pilto']);
    const named = await bmq.addEndpoint('other', 'named', ['order']);
    await publishToAll(1);
    expect([dataOf(pilot), dataOf(other), dataOf(named)]).toEqual([[{ old: 1 }], [], []]);
    const [{ outcomes }] = await bmq.events({ merchantId: 'other' });
    expect(outcomes).toMatchObject([
      { outcome: 'no-subscriber', reason: "the merchant is not in the type's audience" },
    ]);

    const asOther = (method, path, body?) =>
      bmq.keyOf('other').then((key) => bmq.api(method, `/v1/merchants/other${path}`, body, key));
    expect((await asOther('GET', '/message-types')).body.items).toEqual([]);
    expect((await asOther('GET', '/endpoints/named')).body.unknownMessageTypes).toEqual(['order']);
    expectProblem(await asOther('POST', '/recover', { since: 0, messageType: 'order' }), 422, 'messageType');
    await asOther('POST', '/endpoints/named/test');
    expect(dataOf(named)).toEqual([{ test: true }]);

    await bmq.addType('order', shaped('old'));
    await bmq.runJob({ action: 'replay-unsent' });
    await bmq.until(() => other.requests.length === 1);
  });

  it('stays when a rollout that names none is promoted', async () => {
    await bmq.addType('order', shaped('old', { audience: ['pilot'] }));
    await rollOut(['pilot', 'other']);
    await publishToAll(1);
    await bmq.ok('POST', `${ROLLOUT}/promote`);
    await publishToAll(2);
    expect([dataOf(pilot), dataOf(other)]).toEqual([[{ new: 1 }, { new: 2 }], []]);
  });

  it('goes by who receives, also for a partner', async () => {
    await bmq.ok('PUT', '/v1/merchants/other', { partners: ['pilot'] });
    for (const [n, audience] of [['other'], ['pilot'], []].entries()) {
      await bmq.addType('order', shaped('old', { audience }));
      await bmq.publish('order', 'other', { n });
      await bmq.settle();
    }
    expect([dataOf(other), dataOf(pilot)]).toEqual([[{ old: 0 }], [{ old: 1 }]]);
  });
});

describe('the catalogue', () => {
  const schema = {
    type: 'object',
    required: ['id'],
    properties: { id: { type: 'integer' }, total: { multipleOf: 0.01 } },
  };

  it("shows each merchant its own rule's example, which test calls send as it was written", async () => {
    const example = '{"id":9007199254740993,"total":10.10,"2":0,"1":0}';
    await bmq.addType(
      'order',
      `{"topic":"order","description":"An order","example":${example},"schema":${JSON.stringify(schema)}}`,
    );
    await rollOut(['pilot'], shaped('new', { example: { new: 0 } }));
    const listed = (id) => bmq.api('GET', `/v1/merchants/${id}/message-types`);
    expect((await listed('other')).body.items).toMatchObject([{ name: 'order', description: 'An order', schema }]);
    expect((await listed('other')).text).toContain(example);
    expect((await listed('pilot')).body.items).toEqual([{ name: 'order', example: { new: 0 } }]);
    for (const id of ['pilot', 'other']) await bmq.ok('POST', `/v1/merchants/${id}/endpoints/main/test`);
    await bmq.ok('POST', '/v1/merchants/pilot/endpoints/main/test', { data: null });
    expect(dataOf(pilot)).toEqual([{ new: 0 }, null]);
    expect(other.requests[0].body).toContain(`"data":${example}`);
  });

  it('refuses a schema that is none, and an example that does not fit it', async () => {
    const put = (more) => bmq.api('PUT', TYPE, shaped('old', more));
    expectProblem(await put({ schema: '{"type": "object"}' }), 400, 'schema', /as an object/);
    expectProblem(await put({ schema: { type: 'objekt' } }), 400, 'schema', /schema\/type/);
    expectProblem(await put({ schema: { $ref: 'https://schemas.example/order' } }), 400, 'schema', /resolve/);
    expectProblem(await put({ schema, example: { id: 'one' } }), 400, 'example', /example\/id must be integer/);
    const draft7 = { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string', format: 'sku' }] };
    expect((await put({ schema: draft7, example: ['a'] })).status).toBe(200);
  });
});
