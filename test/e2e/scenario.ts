import { describe, test } from 'vitest';
import { DELIVERING } from './delivering.ts';
import { FORWARDING } from './forwarding.ts';
import { OPERATING } from './operating.ts';
import { PROVISIONING } from './provisioning.ts';

/**
 * One scenario for every place that bmq runs, in real time. Each chapter has types and merchants of its own.
 *
 * `deployed()` gives an `apiClient` with these additions: `name`, `busName`, the SDK `clients`, `sms()` for the texts
 * sent so far, `tick()`, and `toSourceQueue(text)` and `toSourceTopic(text)` for the topics in `SOURCE_TOPICS`.
 */
export function scenario(deployed) {
  describe.concurrent('end to end', () => {
    for (const [title, chapter] of Object.entries({ ...PROVISIONING, ...OPERATING, ...FORWARDING, ...DELIVERING })) {
      test(title, () => chapter(deployed()));
    }
  });
}
