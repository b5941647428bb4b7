/** Also matches a misspelled name, such as `{ body }` or `{merchant-id}`, so that it is refused and not sent as text. */
const PLACEHOLDER = /\{([\w .-]{0,40})\}/g;

/** In one pass, so that a value which looks like a placeholder stays text. */
export function fillTemplate(template: string, values: Readonly<Record<string, string>>): string {
  return template.replaceAll(PLACEHOLDER, (_, name: string) => values[name] as string);
}

export function placeholdersIn(template: string): string[] {
  return Array.from(template.matchAll(PLACEHOLDER), ([, name]) => name as string);
}

export function hasStrayBrace(template: string): boolean {
  return /[{}]/.test(template.replaceAll(PLACEHOLDER, ''));
}
