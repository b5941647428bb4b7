import type { ProfileName } from '../../config/endpoint.ts';
import { custom } from './custom.ts';
import { jddj } from './jddj.ts';
import { poll } from './poll.ts';
import type { Profile } from './profile.ts';
import { standard } from './standard.ts';

export const PROFILES: Readonly<Record<ProfileName, Profile>> = { standard, jddj, custom, poll };

/** An attempt's record leaves out the default. */
export function profileOf({ profile = 'standard' }: { readonly profile?: ProfileName | undefined } = {}): Profile {
  return PROFILES[profile];
}
