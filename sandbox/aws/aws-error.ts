import type { z } from 'zod';

/** A refusal, under the name that AWS gives it. */
export class AwsError extends Error {
  readonly status: number;

  constructor(name: string, message: string, status = 400) {
    super(message);
    this.name = name;
    this.status = status;
  }
}

export function parseOrRefuse<T>(schema: z.ZodType<T>, input: unknown, errorName: string): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.') || 'request'}: ${message}`);
  throw new AwsError(errorName, problems.join('; '));
}

/** Turns a refusal into a value, for the calls whose entries fail singly. */
export function orRefusal<T>(work: () => T): T | AwsError {
  try {
    return work();
  } catch (error) {
    if (error instanceof AwsError) return error;
    throw error;
  }
}
