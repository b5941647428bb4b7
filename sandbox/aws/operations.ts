import { z } from 'zod';
import { AwsError, parseOrRefuse } from './aws-error.ts';
import { type Call, jsonInput, jsonReply, type Service } from './server.ts';

export type Operation = (input: unknown, call: Call) => unknown;

/**
 * Gives a way to declare a service's operations, whose bad input is refused under `errorName`.
 * So is a parameter that the sandbox does not implement: ignoring it would mislead.
 */
export function operationsRefusingWith(errorName: string) {
  return <Shape extends z.ZodRawShape>(
    shape: Shape,
    run: (input: z.infer<z.ZodObject<Shape, z.core.$strict>>, call: Call) => unknown,
  ): Operation => {
    const schema = z.strictObject(shape);
    return (input, call) => run(parseOrRefuse(schema, input, errorName), call);
  };
}

export function pick(operations: Record<string, Operation>, name: string): Operation {
  if (Object.hasOwn(operations, name)) return operations[name] as Operation;
  throw new AwsError('UnknownOperationException', `The sandbox does not serve ${name}.`);
}

/** The protocol of SQS and EventBridge: JSON both ways, with the operation in a header. */
export function jsonService(operations: Record<string, Operation>): Service {
  return async (call) => {
    const name = String(call.headers['x-amz-target']).replace(/^.*\./, '');
    return jsonReply(await pick(operations, name)(jsonInput(call), call));
  };
}
