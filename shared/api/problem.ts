import { z } from 'zod';
import { expected } from './fields.ts';

const fieldErrorSchema = z.object({
  field: z.string().meta({ description: 'A dotted path such as fields.0.from. Empty for the body as a whole' }),
  message: z.string(),
});

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    errors: z.array(fieldErrorSchema),
    retryAfterSeconds: z.int().optional().meta({ description: 'Set where the same request can succeed later' }),
  })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem document' });

export type FieldError = z.infer<typeof fieldErrorSchema>;
export type Problem = z.infer<typeof problemSchema>;

export type Checked<Value> = { readonly value: Value } | { readonly errors: FieldError[] };

const MAX_FIELD_LENGTH = 200;
const KINDS: Readonly<Record<string, string>> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  string: 'text in double quotes',
};

/** Validates as the API does, so that a client can show the same errors before it sends anything. */
export function check<Schema extends z.ZodType>(schema: Schema, input: unknown): Checked<z.output<Schema>> {
  const result = schema.safeParse(input, { error: messageOf });
  if (result.success) return { value: result.data };
  const at = (path: PropertyKey[], message: string): FieldError => ({
    field: path.join('.').slice(0, MAX_FIELD_LENGTH),
    message,
  });
  return {
    errors: result.error.issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => at([...issue.path, key], 'unknown field'))
        : at(issue.path, issue.message),
    ),
  };
}

function messageOf(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return expected(KINDS[issue.expected] ?? 'an object', issue.input);
  if (issue.code === 'invalid_value') return expected(`one of ${issue.values.join(', ')}`, issue.input);
  if (issue.code !== 'too_big' && issue.code !== 'too_small') return undefined;
  const bound = issue.code === 'too_big' ? `at most ${issue.maximum}` : `at least ${issue.minimum}`;
  if (typeof issue.input === 'string') return expected(`${bound} characters`, issue.input.length);
  return Array.isArray(issue.input) ? expected(`${bound} entries`, issue.input.length) : expected(bound, issue.input);
}
