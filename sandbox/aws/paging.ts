/** One page in order of name. The token is the last name given, so changes between calls skip nothing. */
export function pageOf<T>(items: T[], name: (item: T) => string, size: number, token = '') {
  const rest = items.filter((item) => name(item) > token).sort((a, b) => (name(a) < name(b) ? -1 : 1));
  const page = rest.slice(0, size);
  return { page, next: rest.length > size ? name(page.at(-1) as T) : undefined };
}
