import { createRoute, OpenAPIHono } from '@hono/zod-openapi';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { exactScalarSchema, ruleShape } from '../../shared/domain/rules/schema.ts';

it.each([
  ['getOpenAPIDocument', '3.0.3'],
  ['getOpenAPI31Document', '3.1.0'],
])('%s renders the rule, with each referring back to Field', (render, openapi) => {
  const schema = z.strictObject({ ...ruleShape, values: z.array(exactScalarSchema) });
  const content = { 'application/json': { schema } };
  const app = new OpenAPIHono();
  app.openAPIRegistry.registerPath(
    createRoute({
      method: 'put',
      path: '/rule',
      request: { body: { content } },
      responses: { 200: { description: 'The rule', content } },
    }),
  );

  const { Field, Condition } = app[render]({ openapi, info: { title: 'Rules', version: '1' } }).components.schemas;

  expect(Field).toMatchObject({ required: ['name'], additionalProperties: false });
  expect(Field.properties.each).toMatchObject({ type: 'array', items: { $ref: '#/components/schemas/Field' } });
  expect(Field.properties.name).toMatchObject({ type: 'string', maxLength: 256 });
  expect(Field.properties.map.type).toBe('object');
  expect(Condition.required).toEqual(['path', 'op']);
  expect(Condition.properties.op.enum).toContain('exists');
});
