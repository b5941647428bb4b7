import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { linesOf } from '../../cli/publish/lines.ts';
import { placesOf, useCli } from './support.ts';

const h = useCli();
const line = (merchantId, data) => `{"topic":"order","merchantId":"${merchantId}","data":${data}}\n`;
const problem = (status, more) => ({ type: 'about:blank', title: '', status, detail: 'No.', errors: [], ...more });

async function received(shop) {
  await h.advance(1000);
  return shop.requests.map(({ body }) => /"data":(.*)}$/.exec(body)[1]).sort();
}

beforeAll(() => h.addType('order'));

describe('publish', () => {
  it('sends one event with its numbers as they are, and once for one id', async () => {
    const shop = await h.addMerchant('one');
    const data = '{"2":10.50,"1":9007199254740993}';
    const args = ['publish', '--topic', 'order', '--merchant', 'one', '--data', data];
    const { id } = (await h.bmq([...args, '--json'])).json;
    expect((await h.bmq([...args, '--id', id])).stdout).toBe(`${id}\n`);
    expect(await received(shop)).toEqual([data]);
  });

  it('delivers identical lines twice, a mended file once, and the same line of another file again', async () => {
    const shop = await h.addMerchant('ids');
    const [a, b, c] = [1, 2, 3].map((n) => line('ids', n));
    expect((await h.bmq(['publish', h.file(`${a}${a}{"broken\n${b}`, 'monday')])).code).toBe(1);
    expect((await h.bmq(['publish', h.file(`\uFEFF${c}${a}\n${b}${a}`.replaceAll('\n', '\r\n'), 'monday')])).code).toBe(
      0,
    );
    expect(await received(shop)).toEqual(['1', '1', '2', '3']);
    await h.bmq(['publish', h.file(a, 'tuesday')]);
    await h.bmq(['publish', '--source', 'monday'], { stdin: [Buffer.from(a + line('ids', 4))] });
    expect(await received(shop)).toEqual(['1', '1', '1', '2', '3', '4']);
  });

  it('names each line that is refused, and sends the rest', async () => {
    const shop = await h.addMerchant('mixed');
    const lines = [
      line('absent', 1),
      '[]\n',
      line('mixed', '"\xc3\xe6"'),
      line('mixed', `"${'x'.repeat(300_000)}"`),
      line('mixed', `"${'x'.repeat(3_000_000)}"`),
      line('mixed', '['.repeat(600)),
      line('mixed', 7),
    ];
    const result = await h.bmq(['publish', h.file(Buffer.from(lines.join(''), 'latin1')), '--json']);
    expect(placesOf(result).sort()).toEqual(['1', '2', '3', '4', '5', '6']);
    expect([result.code, await received(shop)]).toEqual([1, ['7']]);
  });

  it('keeps to the limits of a batch, and reads no further ahead than it must', async () => {
    const batches = [];
    let [produced, ahead] = [0, 0];
    const options = await h.proxy(({ body }) => {
      const { events } = JSON.parse(body);
      batches.push({ count: events.length, bytes: Buffer.byteLength(body) });
      ahead = Math.max(ahead, produced - batches.length);
      return Response.json({ items: events.map(({ id }) => ({ id })) });
    });
    function* stdin() {
      yield Buffer.from(line('m', `"${'好'.repeat(80_000)}"`).repeat(20));
      while (produced++ < 100) yield Buffer.from(line('m', 1).repeat(101));
    }
    expect((await h.bmq(['publish', '-', '--json'], { ...options, stdin: stdin() })).json.accepted).toBe(10_120);
    expect(Math.max(...batches.map(({ count }) => count))).toBe(100);
    expect(Math.max(...batches.map(({ bytes }) => bytes))).toBeLessThanOrEqual(4 * 1024 * 1024);
    expect(ahead).toBeLessThan(40);
  });

  it('finds the same lines wherever the chunks end', async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(fc.string({ unit: fc.constantFrom('a', '好', '\n') })), async (parts) => {
        const found = [];
        for await (const lines of linesOf(parts.map((part) => Buffer.from(part)))) found.push(...lines);
        expect(found.map(({ bytes }) => String(bytes))).toEqual(parts.join('').split('\n'));
      }),
    );
  });
});

describe('the client', () => {
  it('waits as it is told through throttling, faults, a lost answer and a type that is not active yet', async () => {
    const shop = await h.addMerchant('patient');
    const script = [
      () => new Response('', { status: 429, headers: { 'retry-after': '7' } }),
      () => new Response('<html>', { status: 502 }),
      () => Response.json({ items: [{ error: problem(409, { retryAfterSeconds: 3 }) }] }),
      async (forward) => void (await forward()),
      (forward) => forward(),
    ];
    const options = await h.proxy((_, forward) => script.shift()(forward));
    const { code, sleeps } = await h.bmq(['publish', h.file(line('patient', 1))], options);
    expect([code, script, await received(shop)]).toEqual([0, [], ['1']]);
    expect(sleeps.map((ms) => Math.floor(ms / 1000))).toEqual([7, 0, 3, 0]);
  });

  it('does not follow a redirect', async () => {
    const elsewhere = h.receiver.inbox();
    const { code } = await h.bmq(['export'], await h.proxy(() => Response.redirect(elsewhere.url, 307)));
    expect([code, elsewhere.requests]).toEqual([3, []]);
  });

  it('tells bad usage from an API that is out of reach, and never shows the key', async () => {
    const codeOf = async (args, env) => {
      const { code, stderr } = await h.bmq([...args, '--json'], { env });
      expect(stderr).toMatch(/^(?!.*hunter).+/s);
      return code;
    };
    expect(await codeOf(['export', '--nonsense'])).toBe(2);
    expect(await codeOf(['publish', h.path()])).toBe(2);
    expect(await codeOf(['export'], { BMQ_URL: `${h.url}/v1` })).toBe(3);
    expect(await codeOf(['export'], { BMQ_URL: undefined })).toBe(2);
    expect(await codeOf(['export'], { BMQ_KEY: 'hunter\n2' })).toBe(2);
    expect(await codeOf(['export'], { BMQ_KEY: 'hunter2' })).toBe(3);
    expect(await codeOf(['export'], (await h.proxy(() => undefined)).env)).toBe(3);
  });
});
