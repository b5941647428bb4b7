import type { Usage } from '../support/meter.ts';

/** Dollars per million, list prices in us-east-1. */
const PRICES = {
  event: 1,
  queueRequest: 0.5,
  invocation: 0.2,
  gbSecond: 13.33,
  writeUnit: 0.625,
  readUnit: 0.125,
  logGb: 500_000,
};

/** Assumed, not measured: a batch waits for its slowest merchant, and makes three round trips to DynamoDB. */
export const INVOCATION_SECONDS = 0.25;
export const MEMORY_GB = 0.5;
/** The control function reads each invocation's row of counters, under 1 KB, up to eight times as it rolls them up. */
const ROLL_UP_READ_UNITS_PER_INVOCATION = 2;
/** Lambda's own lines for each invocation. */
const LOG_GB_PER_INVOCATION = 500 / 1e9;

/** Of a million deliveries published with PutEvents, by service. Every queue request is priced as a fair queue's. */
export function dollarsPerMillion(usage: Usage, deliveries: number): Record<string, number> {
  const { invocations, queueRequests, writeUnits, readUnits } = usage;
  const perInvocation =
    PRICES.invocation + INVOCATION_SECONDS * MEMORY_GB * PRICES.gbSecond + LOG_GB_PER_INVOCATION * PRICES.logGb;
  const dollars = {
    EventBridge: deliveries * PRICES.event,
    // The bus sends each event, and each batch is received and deleted.
    SQS: (deliveries + 2 * invocations + queueRequests) * PRICES.queueRequest,
    Lambda: invocations * perInvocation,
    DynamoDB:
      writeUnits * PRICES.writeUnit + (readUnits + invocations * ROLL_UP_READ_UNITS_PER_INVOCATION) * PRICES.readUnit,
  };
  return Object.fromEntries(Object.entries(dollars).map(([service, amount]) => [service, amount / deliveries]));
}
