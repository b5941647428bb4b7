/** `Promise.all` that fails only once everything has ended. Lambda freezes what is still running when a handler returns. */
export async function allEnded<Result>(work: readonly (Result | Promise<Result>)[]): Promise<Result[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
