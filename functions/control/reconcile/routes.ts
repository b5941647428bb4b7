import { BUS_PATTERN_LENGTH } from '../../../shared/aws/limits.ts';
import type { Channel, Route } from '../../../shared/domain/channel.ts';
import { DEFAULT_MERCHANT_PATH } from '../../../shared/domain/message-type.ts';
import { accountPattern, exclusionPaths, typePattern } from '../../../shared/domain/patterns.ts';
import type { Wish } from './wishes.ts';

/** What a channel's routes depend on besides its own wish. */
export interface Surroundings {
  readonly wishes: readonly Wish[];
  readonly channels: readonly Channel[];
  readonly now: number;
  readonly settleMs: number;
}

type Shape = Pick<Route, 'pattern' | 'witness' | 'excludes' | 'excludedBefore' | 'paths'>;

/**
 * The routes that a channel should have next. Make before break: a type leaves an account out only once the account's
 * own rule has settled, and that rule goes only once no type can still be leaving the account out. An overlap gives a
 * duplicate, which dedup removes; a gap would lose events.
 */
export function nextRoutes(channel: Channel, wish: Wish | undefined, around: Surroundings): Route[] {
  const retired = channel.routes
    .filter((route) => !wish || route.topic !== wish.topic)
    .map((route) => (route.retiredAt === undefined ? { ...route, retiredAt: around.now, activeAt: undefined } : route));
  if (!wish) return retired;

  const current = channel.routes.find((route) => route.topic === wish.topic);
  const shape =
    wish.topic === undefined ? accountShape(wish, current, around) : typeShape(wish.topic, wish, current, around);
  if (current?.pattern !== shape.pattern || current.retiredAt !== undefined) {
    return [{ ...shape, topic: wish.topic, changedAt: around.now, activeAt: current?.activeAt }, ...retired];
  }
  return [hasSettled(current, around) ? { ...current, excludedBefore: [] } : current, ...retired];
}

export function hasSettled({ provenAt, retiredAt }: Route, { now, settleMs }: Surroundings): boolean {
  return retiredAt === undefined && provenAt !== undefined && provenAt + settleMs <= now;
}

export function mayDelete(channel: Channel, { retiredAt }: Route, { channels, now, settleMs }: Surroundings): boolean {
  const leavesOwnerOut = ({ excludes, excludedBefore }: Route): boolean =>
    [...excludes, ...excludedBefore].includes(channel.owner);
  if (retiredAt === undefined || now < retiredAt + settleMs) return false;
  return channel.kind === 'type' || !channels.some(({ routes }) => routes.some(leavesOwnerOut));
}

function typeShape(topic: string, { merchantPath }: Wish, current: Route | undefined, around: Surroundings): Shape {
  const needed = exclusionPaths(merchantPath);
  const catchesAll = (route: Route): boolean =>
    hasSettled(route, around) && needed.every((path) => route.paths.includes(path));
  const accounts = around.channels.filter(({ kind, routes }) => kind === 'account' && routes.some(catchesAll));
  const patternFor = (excludes: readonly string[]): string => typePattern(topic, merchantPath, excludes);
  const excludes = asManyAsFit([], accounts.map(({ owner }) => owner).sort(), patternFor);

  const before = new Set([...(current?.excludedBefore ?? []), ...(current?.excludes ?? [])]);
  const excludedBefore = [...before].filter((merchantId) => !excludes.includes(merchantId));
  const lifted = excludedBefore.at(-1);
  const witness = lifted === undefined ? undefined : { merchantId: lifted, path: DEFAULT_MERCHANT_PATH };
  return { pattern: patternFor(excludes), witness, excludes, excludedBefore, paths: [] };
}

/** Its paths only grow, so no change to its pattern can open a gap. */
function accountShape({ owner }: Wish, current: Route | undefined, { wishes }: Surroundings): Shape {
  const inUse = wishes.flatMap(({ merchantPath }) => exclusionPaths(merchantPath));
  const patternFor = (paths: readonly string[]): string => accountPattern(owner, paths);
  const paths = asManyAsFit(current?.paths ?? [DEFAULT_MERCHANT_PATH], inUse, patternFor);
  const witness = { merchantId: owner, path: paths.at(-1) ?? DEFAULT_MERCHANT_PATH };
  return { pattern: patternFor(paths), witness, excludes: [], excludedBefore: [], paths };
}

/** What does not fit a pattern stays in overlap, which costs a hand-over and loses nothing. */
function asManyAsFit(
  given: readonly string[],
  more: readonly string[],
  patternFor: (entries: readonly string[]) => string,
): string[] {
  const fitting = [...given];
  for (const entry of new Set(more)) {
    if (!fitting.includes(entry) && patternFor([...fitting, entry]).length <= BUS_PATTERN_LENGTH) fitting.push(entry);
  }
  return fitting;
}
