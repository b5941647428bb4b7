import { expect, it } from 'vitest';
import { ENGINEER, MINUTE_MS, phoneOf, startAlerting } from './support.ts';

const OWNER = phoneOf(1);
const sendTo = async (bmq, phone) => (await bmq.alerts())[0].notices[0].sends.find(({ to }) => to === phone);

it('goes on past a bad number, shows the failure, and retries it without using up the cap', async () => {
  const bmq = await startAlerting();
  bmq.faults.failingPhones = [OWNER];
  await bmq.fail(await bmq.addShop('shop', OWNER, phoneOf(2)));
  await bmq.advance(5000);
  expect([OWNER, phoneOf(2), ENGINEER].map((phone) => bmq.texts(phone).length)).toEqual([0, 1, 1]);
  expect(await sendTo(bmq, OWNER)).toMatchObject({
    status: 'failed',
    tries: 2,
    error: 'InvalidParameterException',
    nextTryAt: expect.any(String),
  });

  bmq.faults.failingPhones = [];
  await bmq.advance(15_000);
  expect([OWNER, phoneOf(2), ENGINEER].map((phone) => bmq.texts(phone).length)).toEqual([1, 1, 1]);
  expect(await bmq.ok('GET', '/v1/alerting')).toMatchObject({ mute: null, merchantSms: { today: 2, perDay: 200 } });
});

it('sends at most two copies when every answer of SNS is lost, which the SDK would otherwise multiply', async () => {
  const loseAnswers = (_name, { sns }) =>
    sns.middlewareStack.add(
      (next) => async (args) => {
        await next(args);
        throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
      },
      { step: 'deserialize' },
    );
  const bmq = await startAlerting({}, { instrument: { clients: loseAnswers } });
  await bmq.fail(await bmq.addShop('shop'));
  await bmq.advance(3 * MINUTE_MS);
  expect(bmq.texts(ENGINEER)).toHaveLength(2);
  expect(await sendTo(bmq, ENGINEER)).toMatchObject({ status: 'unknown', tries: 2, error: 'ECONNRESET' });
});

it('sends an SMS whose sender died after claiming it', async () => {
  const bmq = await startAlerting();
  bmq.trap.around = async (call, send) => {
    const output = await send();
    if (!call.input.Item?.doc?.S.includes('"sending"')) return output;
    bmq.trap.around = undefined;
    throw new Error('The function died');
  };
  await bmq.fail(await bmq.addShop('shop'));
  expect([bmq.texts(ENGINEER), (await sendTo(bmq, ENGINEER)).status]).toEqual([[], 'sending']);
  await bmq.advance(3 * MINUTE_MS);
  expect(bmq.texts(ENGINEER)).toHaveLength(1);
});

it("keeps to both daily caps, shows what they held back, and saves part of the engineers' for the platform", async () => {
  const bmq = await startAlerting({ merchantSmsPerDay: 2, engineerSmsPerDay: 5, rejections: 1 });
  const untilMidnightMs = () => 86_400_000 - (bmq.clock.now() % 86_400_000);
  if (untilMidnightMs() < 10 * MINUTE_MS) await bmq.advance(untilMidnightMs());
  const shops = await Promise.all([...Array(8).keys()].map((n) => bmq.addShop(`shop-${n}`, phoneOf(n))));
  await Promise.all(shops.map((shop) => bmq.fail(shop)));
  expect([bmq.texts(ENGINEER).length, bmq.sandbox.aws.sms().length, bmq.topic().length]).toEqual([4, 6, 8]);
  const sends = (await bmq.alerts()).flatMap(({ notices }) => notices[0].sends);
  expect(sends.filter(({ status }) => status === 'capped')).toHaveLength(10);

  await bmq.putEvent('order', { merchantId: 'nobody' });
  await bmq.advance(MINUTE_MS);
  expect(bmq.texts(ENGINEER).slice(4)).toEqual([expect.stringContaining('rejected')]);

  await bmq.advance(untilMidnightMs());
  await bmq.fail(await bmq.addShop('next-day', phoneOf(9)));
  expect(bmq.texts(phoneOf(9))).toHaveLength(1);
});

it('sends a test on request, even while all is muted, and once a minute at most', async () => {
  const bmq = await startAlerting();
  await bmq.ok('PUT', '/v1/alerts/mute', {});
  const answers = await Promise.all([1, 2, 3].map(() => bmq.api('POST', '/v1/alerts/test')));
  expect(answers.map(({ status }) => status).sort()).toEqual([202, 429, 429]);
  await bmq.advance(MINUTE_MS);
  expect(bmq.texts(ENGINEER)).toEqual([expect.stringContaining('this is a test')]);
  expect(await sendTo(bmq, ENGINEER)).toMatchObject({ status: 'sent' });
  expect((await bmq.api('POST', '/v1/alerts/test')).status).toBe(202);

  await bmq.ok('PUT', '/v1/settings', {});
  expect((await bmq.api('POST', '/v1/alerts/test')).body.detail).toContain('engineerPhones');
});
