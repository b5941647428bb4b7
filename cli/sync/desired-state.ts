import type { z } from 'zod';
import type { EndpointRequest } from '../../shared/api/endpoints.ts';
import type { merchantInputSchema } from '../../shared/api/merchants.ts';
import type { definitionSchema, rolloutInputSchema } from '../../shared/api/message-types.ts';
import type { settingsInputSchema } from '../../shared/api/settings.ts';

/** One resource as a file wants it. */
export interface Desired<Body> {
  readonly id: string;
  /** What to PUT, already valid. */
  readonly body: Body;
  /** Takes a dotted path such as `headers.host`, or nothing for the resource as a whole. */
  lineOf(field?: string): number;
}

export type DesiredSettings = Desired<z.output<typeof settingsInputSchema>>;
export type DesiredRollout = Desired<z.output<typeof rolloutInputSchema>>;

export interface DesiredType extends Desired<z.output<typeof definitionSchema>> {
  /** Null for none. Undefined leaves a rollout as it is. */
  readonly rollout?: DesiredRollout | null | undefined;
}

export interface DesiredEndpoint extends Desired<EndpointRequest> {
  /** Those of its types that the file itself says do not exist, as an export does. */
  readonly knownToBeMissing?: readonly string[] | undefined;
}

export interface DesiredMerchant extends Desired<z.output<typeof merchantInputSchema>> {
  readonly endpoints: readonly DesiredEndpoint[] | undefined;
}

/** A list that is undefined is one that the file does not speak of, so nothing of it is pruned. */
export interface DesiredState {
  readonly settings?: DesiredSettings | undefined;
  readonly types: readonly DesiredType[] | undefined;
  readonly merchants: readonly DesiredMerchant[] | undefined;
}
