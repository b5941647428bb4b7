import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { busCases } from './bus-cases.ts';
import { connect } from './clients.ts';
import { dynamoCases } from './dynamo-cases.ts';
import { mappingCases } from './mapping-cases.ts';
import { patternCases } from './pattern-cases.ts';
import { queueCases } from './queue-cases.ts';
import { smsCases } from './sms-cases.ts';

export interface Backend {
  endpoint: string;
  dynamoEndpoint?: string;
  /** Makes a function that runs `failMarked` from `function.ts`, and returns its ARN. */
  createFunction(name: string): string | Promise<string>;
  stop(): Promise<void>;
}

/** By case title: how the backend departs from AWS's documentation, and the failure that this causes. */
export type Deviations = Record<string, { because: string; failure: RegExp }>;

const groups = {
  SQS: queueCases,
  EventBridge: busCases,
  'event patterns': patternCases,
  SNS: smsCases,
  'event source mappings': mappingCases,
  DynamoDB: dynamoCases,
};

/** Holds a backend to what AWS documents. A listed deviation must still fail, and in the way that is listed. */
export function contractSuite(start: () => Promise<Backend>, deviations: Deviations = {}) {
  const titles = Object.values(groups).flatMap(Object.keys);
  const stale = Object.keys(deviations).filter((title) => !titles.includes(title));
  if (stale.length > 0) throw new Error(`These deviations name no case: ${stale.join('; ')}`);

  let backend: Backend;
  let aws: object;
  beforeAll(async () => {
    backend = await start();
    aws = { ...connect(backend), createFunction: backend.createFunction };
  });
  afterAll(() => backend?.stop());

  describe.concurrent.each(Object.entries(groups))('%s', (_, cases) => {
    for (const [title, run] of Object.entries(cases)) {
      const deviation = deviations[title];
      if (!deviation) test(title, () => run(aws));
      else {
        test(`deviates from "${title}": ${deviation.because}`, async () => {
          await expect(run(aws)).rejects.toThrow(deviation.failure);
        });
      }
    }
  });
}
