import { randomBytes } from 'node:crypto';
import { testRequestSchema, testResultSchema } from '../../../shared/api/endpoints.ts';
import { type Converter, ruleFor } from '../../../shared/domain/config/applied-rule.ts';
import { type Endpoint, isPolled, subscribes } from '../../../shared/domain/config/endpoint.ts';
import { DEFAULT_TIMEOUT_MS } from '../../../shared/domain/config/message-type.ts';
import { NAME_PATTERN } from '../../../shared/domain/config/names.ts';
import { stringifyPlain } from '../../../shared/domain/json/plain.ts';
import { isoTime } from '../../../shared/domain/time.ts';
import { dataText } from '../http/body.ts';
import { ApiError, fieldError } from '../http/problem.ts';
import { ADMIN_OR_OWNER, type Route, route } from '../http/route.ts';
import { loadEndpoint } from '../merchants/edit.ts';
import type { Services } from '../services.ts';

const SAMPLE = { test: true };
const SAMPLE_TYPE = 'bmq.test';

export function endpointTestRoutes(services: Services): Route[] {
  return [
    route({
      id: 'testEndpoint',
      method: 'POST',
      path: '/v1/merchants/{merchantId}/endpoints/{endpointId}/test',
      summary: "Sends a type's example once, signed and outside the delivery log, and answers with the result",
      roles: ADMIN_OR_OWNER,
      audited: false,
      body: testRequestSchema,
      bodyOptions: { optional: true },
      response: testResultSchema,
      async handle({ params, body }) {
        const { merchantId } = params;
        const { storeId } = body;
        const [endpoint, config] = await Promise.all([
          loadEndpoint(services, params),
          services.config(merchantId, storeId ?? merchantId),
        ]);
        if (isPolled(endpoint))
          throw new ApiError(409, 'An endpoint that polls is never called. Publish an event and poll for it.');
        if (storeId && !config.merchant(storeId)?.partners?.includes(config.merchant(merchantId)?.uid ?? '')) {
          throw fieldError(422, 'storeId', `"${storeId}" is no store of this merchant`);
        }

        const types = config.catalog.typesFor(merchantId);
        const messageType = body.messageType ?? usualType(endpoint, types, merchantId);
        const type = types.find(({ name }) => name === messageType);
        const { example = SAMPLE } = type ? ruleFor(type, merchantId).definition : {};
        const id = `test_${randomBytes(16).toString('hex')}`;
        const message = {
          id,
          messageType,
          eventId: id,
          eventTime: isoTime(services.now()),
          merchantId: storeId ?? merchantId,
          partnerId: storeId && merchantId,
          data: body.data === undefined ? stringifyPlain(example) : dataText(body.data),
        };
        const timeoutMs = type?.definition.delivery.timeoutMs ?? DEFAULT_TIMEOUT_MS;
        const { httpStatus, latencyMs, reply, failure } = await services.runtime.sender.call(endpoint, message, {
          timeoutMs,
        });
        const error = failure?.error ?? null;
        return { body: { success: !failure, id, messageType, httpStatus, latencyMs, error, reply } };
      },
    }),
  ];
}

function usualType(endpoint: Endpoint, types: readonly Converter[], merchantId: string): string {
  const named = endpoint.messageTypes.find((pattern) => NAME_PATTERN.test(pattern));
  const withExample = types.find(
    (type) => subscribes(endpoint, type.name) && ruleFor(type, merchantId).definition.example !== undefined,
  );
  return named ?? withExample?.name ?? SAMPLE_TYPE;
}
