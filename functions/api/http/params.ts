import { z } from 'zod';
import { nameOrAllSchema, nameSchema } from '../../../shared/api/fields.ts';

/** Every part of a path is a name, which keeps it from meaning anything in a table key. */
export function paramsSchema(path: string): z.ZodObject<Record<string, z.ZodType<string>>> {
  const names = path.match(/(?<=\{)\w+/g) ?? [];
  return z.object(Object.fromEntries(names.map((name) => [name, name === 'typeOrAll' ? nameOrAllSchema : nameSchema])));
}
