import { ApiError } from './problem.ts';

export function etagOf(version: number): string {
  return `"${version}"`;
}

export function requireVersion(headers: Headers, version: number | undefined): void {
  // A proxy that compresses an answer marks its tag as weak, and a shell eats the quotes.
  const names = (header: string): boolean =>
    version !== undefined &&
    header.split(',').some((tag) => ['*', String(version)].includes(tag.trim().replaceAll(/^W\/|"/g, '')));
  const state = version === undefined ? 'it does not exist' : `it is at version ${version}`;
  const [ifMatch, ifNoneMatch] = [headers.get('if-match'), headers.get('if-none-match')];
  if (ifMatch !== null && !names(ifMatch)) throw new ApiError(412, `If-Match does not hold: ${state}.`);
  if (ifNoneMatch !== null && names(ifNoneMatch)) throw new ApiError(412, `If-None-Match does not hold: ${state}.`);
}
