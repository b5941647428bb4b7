import { Ajv, type AnySchema } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { Definition } from '../domain/config/message-type.ts';
import { stringifyPlain } from '../domain/json/plain.ts';
import type { FieldError } from './problem.ts';

const VALIDATORS = new Map([
  ['json-schema.org/draft/2020-12/schema', Ajv2020],
  ['json-schema.org/draft/2019-09/schema', Ajv2019],
  ['json-schema.org/draft-07/schema', Ajv],
]);
/** Unknown keywords and formats are notes to the reader, as the standard has it. */
const OPTIONS = { strict: false, validateFormats: false, multipleOfPrecision: 8, logger: false } as const;

/** Merchants write code from a type's schema and example, so the schema must be one, and the example must fit it. */
export function exampleFaults({ example, schema }: Pick<Definition, 'example' | 'schema'>): FieldError[] {
  if (schema === undefined) return [];
  const plain = JSON.parse(stringifyPlain(schema));
  if (plain?.constructor !== Object) return [{ field: 'schema', message: 'expected a JSON Schema, as an object' }];
  const { $schema: draft, $async, ...keywords } = plain;
  const Validator = draft === undefined ? Ajv2020 : VALIDATORS.get(String(draft).replaceAll(/^https?:\/\/|#$/g, ''));
  if (!Validator) return [{ field: 'schema.$schema', message: 'expected draft 2020-12, 2019-09 or 07 of JSON Schema' }];
  try {
    const ajv = new Validator(OPTIONS);
    const fits = ajv.compile(keywords as AnySchema);
    if (example === undefined || fits(JSON.parse(stringifyPlain(example)))) return [];
    return [
      {
        field: 'example',
        message: `it does not fit the schema: ${ajv.errorsText(fits.errors, { dataVar: 'example' })}`,
      },
    ];
  } catch (error) {
    const [cause = ''] = (error as Error).message.replace('schema is invalid: data', 'schema').split(', data/');
    return [{ field: 'schema', message: `it is not a usable JSON Schema: ${cause.slice(0, 300)}` }];
  }
}
