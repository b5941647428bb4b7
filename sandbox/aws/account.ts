export const REGION = 'us-east-1';
export const ACCOUNT_ID = '000000000000';

export const arnOf = (service: string, resource: string): string =>
  `arn:aws:${service}:${REGION}:${ACCOUNT_ID}:${resource}`;

/** The last part of a queue's or function's ARN, or the name itself. */
export const nameOf = (arn: string): string => arn.slice(arn.lastIndexOf(':') + 1);
