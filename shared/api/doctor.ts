import { z } from 'zod';

/** The throw-away message type of `bmq doctor`. One name for all runs, since a deleted type stays in the table. */
export const CANARY_TYPE = 'bmq.doctor';

/** The throw-away message type of `bmq verify`, and its two merchants. */
export const VERIFY_TYPE = 'bmq.verify';
export const VERIFY_MERCHANTS = { regular: 'bmq.verify', key: 'bmq.verify-key' } as const;

/** Where a stack with `verifyReceiver` takes test deliveries. */
export const VERIFY_RECEIVER_PATH = '/verify-receiver';

const findingSchema = z.object({
  check: z.string(),
  status: z.enum(['ok', 'warning', 'failed', 'unknown']),
  detail: z.string(),
  advice: z.string().optional().meta({ description: 'What to do, unless the status is ok' }),
});

export const findingsSchema = z.object({ findings: z.array(findingSchema) });

export type Finding = z.infer<typeof findingSchema>;
export type Verdict = Omit<Finding, 'check'>;
