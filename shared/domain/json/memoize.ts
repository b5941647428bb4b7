const MAX_ENTRIES = 2048;

/** Remembers a pure function's results. Bounded, because previews bring an endless supply of new keys. */
export function memoize<Result extends object>(compute: (key: string) => Result): (key: string) => Result {
  const results = new Map<string, Result>();
  return (key) => {
    let result = results.get(key);
    if (result === undefined) {
      result = compute(key);
      if (results.size >= MAX_ENTRIES) results.clear();
      results.set(key, result);
    }
    return result;
  };
}
