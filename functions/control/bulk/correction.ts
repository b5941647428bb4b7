import type { StoredDelivery } from '../../../shared/aws/deliveries/delivery-log.ts';
import type { Catalog } from '../../../shared/domain/catalog.ts';
import { deliveryId } from '../../../shared/domain/delivery.ts';
import { parseJson } from '../../../shared/domain/json/exact-json.ts';
import { MAX_PACKED_BYTES, packPayload, unpackPayload } from '../../../shared/domain/payload.ts';
import { convert } from '../../../shared/domain/rules/convert.ts';

/**
 * The delivery that the type's current rule makes of the same event, if that differs from what was made. Its id depends
 * on the rule's version, so a receiver does not take it for a duplicate, and a second run does not send it twice.
 */
export function correctionOf(
  { delivery, payload }: StoredDelivery,
  catalog: Catalog,
): Pick<StoredDelivery, 'delivery' | 'payload'> | undefined {
  const type = catalog.type(delivery.messageType);
  if (!type || type.version === delivery.ruleVersion || type.definition.topic !== delivery.topic) return undefined;
  const { source, data } = unpackPayload(payload);
  const conversion = convert(type.definition, parseJson(source));
  if (conversion.kind !== 'converted' || conversion.json === data) return undefined;

  const corrected = packPayload({ source, data: conversion.json });
  if (corrected.length > MAX_PACKED_BYTES) return undefined;
  const id = deliveryId(delivery, type.version);
  return { delivery: { ...delivery, id, ruleVersion: type.version, corrects: delivery.id }, payload: corrected };
}
