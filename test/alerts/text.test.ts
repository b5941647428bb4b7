import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ALERT_KINDS, NOTICE_KINDS } from '../../shared/domain/alerts/alert.ts';
import { newAlert } from '../../shared/domain/alerts/lifecycle.ts';
import { noticeText } from '../../shared/domain/alerts/text.ts';

/** The printable ASCII that GSM-7 holds in one place: all but the backtick and those that take an escape. */
const ONE_SEGMENT = /^(?:(?![`^{}\\[~\]|])[ -~]){1,160}$/;

const name = fc.stringMatching(/^[A-Za-z0-9._-]{1,128}$/, { size: 'max' });
const count = fc.nat(1e9);
const anyText = fc.string({ unit: 'binary', minLength: 1, maxLength: 300, size: 'max' });
const trouble = fc.record({
  kind: fc.constantFrom(...ALERT_KINDS),
  count,
  messageType: name,
  cause: anyText,
  offenders: fc.array(fc.record({ name: fc.oneof(name, anyText), count }), { minLength: 1, maxLength: 5 }),
});

it('fits any notice into one segment, naming what it is about', () => {
  const notices = fc.constantFrom(...NOTICE_KINDS);
  fc.assert(
    fc.property(
      name,
      name,
      trouble,
      notices,
      fc.constantFrom('bmq', 'x'.repeat(24)),
      (scope, name, seen, notice, stack) => {
        const text = noticeText(stack, newAlert({ scope, name }, seen, 0), notice);
        expect(text).toMatch(ONE_SEGMENT);
        if (seen.kind.startsWith('endpoint')) {
          for (const id of [scope, seen.messageType]) expect(text).toContain(id.slice(0, 10));
        } else if (!['test', 'rejections'].includes(seen.kind) && notice !== 'recovered')
          expect(text).toContain('Worst: ');
      },
    ),
    { numRuns: 500 },
  );
});

it('keeps the cause, and both ends of ids that are 128 long', () => {
  const long = (start, end) => start.padEnd(128 - end.length, '-') + end;
  const seen = { kind: 'endpoint-failing', count: 5, messageType: long('order', 'v2'), cause: 'timeout after 3000 ms' };
  const text = noticeText('bmq', newAlert({ scope: long('acme', '042'), name: long('main', '') }, seen, 0), 'opened');
  expect(text).toMatch(/merchant acme-+\.\.-+042 is failing on order-+\.\.-+v2: timeout after 3000 ms/);
});
