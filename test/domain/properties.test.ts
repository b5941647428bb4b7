import fc from 'fast-check';
import { Webhook } from 'standardwebhooks';
import { describe, expect, it } from 'vitest';
import { BUS_RULE_NAME_LENGTH, SQS_NAME_LENGTH } from '../../shared/aws/limits.ts';
import { packPayload, unpackPayload } from '../../shared/domain/delivery/payload.ts';
import { nextRetry, parseRetryAfterMs } from '../../shared/domain/delivery/retry.ts';
import { isDegradedNow, observeSpeed } from '../../shared/domain/health/speed.ts';
import { newChannel, queueName, ruleName } from '../../shared/domain/queues/channel.ts';
import { buildRequest } from '../../shared/domain/webhook/request.ts';
import { MESSAGE } from '../support/messages.ts';

const unit = fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true });
const json = fc.jsonValue({ stringUnit: 'binary' }).map((value) => JSON.stringify(value));

it('signs any data so that the standardwebhooks package accepts it, and no other', () => {
  fc.assert(
    fc.property(json, fc.uint8Array({ minLength: 24, maxLength: 64 }), (data, key) => {
      const secret = `whsec_${Buffer.from(key).toString('base64')}`;
      const endpoint = { url: 'https://shop.example/', profile: 'standard', secret, oldSecrets: [] };
      const { body, headers } = buildRequest(endpoint, { ...MESSAGE, data }, Date.now());
      expect(JSON.stringify(new Webhook(secret).verify(body, headers).data)).toBe(data);
      expect(() => new Webhook(secret).verify(`${body} `, headers)).toThrow();
    }),
  );
});

it('unpacks any payload as it was packed', () => {
  fc.assert(
    fc.property(json, json, (source, data) => {
      expect(unpackPayload(packPayload({ source, data }))).toEqual({ source, data });
    }),
  );
});

it('gives different owners different names, within AWS’s limits', () => {
  const owner = fc.stringMatching(/^[ab._-]{1,128}$/, { size: 'max' });
  fc.assert(
    fc.property(owner, (name) => {
      const alike = [
        newChannel('type', `${name}.`, 0),
        newChannel('type', `${name}-`, 0),
        newChannel('account', `${name}.`, 0),
      ];
      const stack = 's'.repeat(24);
      expect(new Set(alike.map((channel) => queueName(stack, channel, 'retry'))).size).toBe(3);
      expect(queueName(stack, alike[2], 'dedicated')).toMatch(new RegExp(`^[\\w-]{1,${SQS_NAME_LENGTH}}$`));
      expect(ruleName(stack, alike[2], name)).toMatch(new RegExp(`^[\\w-]{1,${BUS_RULE_NAME_LENGTH}}$`));
    }),
  );
});

describe('retry timing', () => {
  it('waits each step of the schedule and at most a fifth more, then ends', () => {
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 604_800 })), unit, (schedule, draw) => {
        for (const [index, seconds] of schedule.entries()) {
          const { delayMs } = nextRetry(schedule, { failures: index }, undefined, () => draw);
          expect(delayMs).toBeGreaterThanOrEqual(seconds * 1000);
          expect(delayMs).toBeLessThanOrEqual(seconds * 1200 + 500);
        }
        expect(nextRetry(schedule, { failures: schedule.length }, 5000, () => draw)).toBeUndefined();
      }),
    );
  });

  it('lasts at least as long as its schedule, and ends, whatever Retry-After says', () => {
    fc.assert(
      fc.property(
        fc.array(fc.integer({ min: 1, max: 50_000 })),
        fc.integer({ min: 1000, max: 1e7 }),
        (schedule, retryAfterMs) => {
          const waits = [];
          for (
            let at = nextRetry(schedule, { failures: 0 }, retryAfterMs, () => 0);
            at;
            at = nextRetry(schedule, at, retryAfterMs, () => 0)
          )
            waits.push(at.delayMs);
          expect(waits.length).toBeLessThanOrEqual(schedule.length + 20);
          expect(waits.reduce((a, b) => a + b, 0)).toBeGreaterThanOrEqual(schedule.reduce((a, b) => a + b, 0) * 1000);
          expect(waits[0] ?? retryAfterMs).toBe(retryAfterMs);
        },
      ),
    );
  });

  it('spreads the retries of messages that failed together', () => {
    expect([0, 0.5, 0.99].map((draw) => nextRetry([100], { failures: 0 }, undefined, () => draw).delayMs)).toEqual([
      100_000, 110_000, 120_000,
    ]);
  });

  it.each([
    ['120', 120_000],
    [' 0 ', 1000],
    ['1.5', 1500],
    ['99999999999', 86_400_000],
    ['Thu, 01 Jan 1970 00:10:00 GMT', 600_000],
    ['-5', undefined],
    ['soon', undefined],
  ])('reads Retry-After %j as %j ms', (header, expected) => expect(parseRetryAfterMs(header, 0)).toBe(expected));
});

describe('degradation', () => {
  /** Whether it is degraded after each second of ten calls, of which every `period`-th is slow. */
  function history(periods) {
    let speed;
    let calls = 0;
    return periods.map((period, second) => {
      const now = second * 1000;
      const slow = Array.from({ length: 10 }, () => ++calls % period === 0).filter(Boolean).length;
      speed = observeSpeed(speed, { slow, quick: 10 - slow, inDegradedLane: Boolean(speed?.degraded) }, now);
      return Boolean(speed && isDegradedNow(speed, now));
    });
  }
  const changes = (states) => states.filter((state, index) => state !== (states[index - 1] ?? false)).length;

  it('changes at most once for any steady share of slow calls', () => {
    fc.assert(fc.property(fc.integer({ min: 1, max: 60 }), (period) => changes(history(Array(600).fill(period))) <= 1));
  });

  it('leaves an endpoint alone that is slow one time in ten, and lets one recover that is slow one time in a hundred', () => {
    expect(history(Array(600).fill(10))).not.toContain(true);
    expect(history([1, ...Array(20).fill(100)]).at(-1)).toBe(false);
  });

  it('asks for a longer trial after a relapse', () => {
    const states = history([1, ...Array(30).fill(Infinity), 1, ...Array(30).fill(Infinity)]);
    expect([states.slice(0, 31), states.slice(31)].map((part) => part.filter(Boolean).length)).toEqual([10, 20]);
  });
});
