import { definitionSchema, MAX_RETRY_WAIT_SECONDS } from '../../../shared/api/message-types.ts';
import { check, type FieldError } from '../../../shared/api/problem.ts';
import type { Definition } from '../../../shared/domain/config/message-type.ts';
import { stringifyPlain, toPlain } from '../../../shared/domain/json/plain.ts';
import { errorsOf } from '../../ui/field-errors.ts';
import { readJson, readNumber } from '../../ui/typed.ts';
import { readDurations, writeDurations } from './durations.ts';
import { conditionDraft, conditionOf, type FieldDraft, fieldDraft, fieldOf, readKey } from './rule-draft.ts';

const jsonText = (value: unknown): string | undefined => (value === undefined ? undefined : stringifyPlain(value, 2));

function jsonValue(text = ''): unknown {
  const { json } = readJson(text);
  return json === undefined ? undefined : toPlain(json);
}

export function typeDraft({
  topic,
  description,
  example,
  schema,
  audience,
  merchantPath,
  idPath,
  referencePaths,
  when,
  fields,
  keepUnsent,
  delivery,
  degradation,
}: Definition) {
  return {
    topic,
    description,
    example: jsonText(example),
    schema: jsonText(schema),
    audience,
    merchantPath,
    idPath: idPath ?? '',
    referencePaths,
    when: when?.map(conditionDraft),
    fields: fields?.map(fieldDraft) ?? [],
    keepUnsent,
    timeoutMs: String(delivery.timeoutMs),
    retries: writeDurations(delivery.retryScheduleSeconds),
    guarantee: delivery.guarantee,
    regular: String(delivery.concurrency.regular),
    retry: String(delivery.concurrency.retry),
    degraded: String(delivery.concurrency.degraded),
    degrades: degradation.enabled,
    slowMs: String(degradation.slowMs),
  };
}

export type TypeDraft = Readonly<ReturnType<typeof typeDraft>>;

export const NEW_TYPE: TypeDraft = { ...typeDraft(definitionSchema.parse({ topic: 'any' })), topic: '' };

/** Not yet checked. */
export function definitionOf(draft: TypeDraft) {
  return {
    topic: draft.topic.trim(),
    description: draft.description,
    example: jsonValue(draft.example),
    schema: jsonValue(draft.schema),
    audience: draft.audience,
    merchantPath: draft.merchantPath.trim() || undefined,
    idPath: draft.idPath.trim() || undefined,
    referencePaths: referencePathsOf(draft),
    when: draft.when?.map(conditionOf),
    fields: draft.fields.length > 0 ? draft.fields.map(fieldOf) : undefined,
    keepUnsent: draft.keepUnsent,
    delivery: {
      timeoutMs: readNumber(draft.timeoutMs),
      retryScheduleSeconds: readDurations(draft.retries),
      guarantee: draft.guarantee,
      concurrency: {
        regular: readNumber(draft.regular),
        retry: readNumber(draft.retry),
        degraded: readNumber(draft.degraded),
      },
    },
    degradation: { enabled: draft.degrades, slowMs: readNumber(draft.slowMs) },
  };
}

/** A row that is left empty counts for nothing, so that no type has to name a field. */
export function referencePathsOf({ referencePaths = [] }: TypeDraft): string[] | undefined {
  const paths = referencePaths.map((path) => path.trim()).filter(Boolean);
  return paths.length > 0 ? paths : undefined;
}

/** The API's errors, after those that only the form can see. */
export function draftErrors(draft: TypeDraft): FieldError[] {
  const definition = definitionOf(draft);
  const unread = definition.delivery.retryScheduleSeconds.find((wait) => typeof wait === 'string');
  const message = `"${unread}" is not a wait such as 30 s, 5 min, 2 h or 1 d`;
  const isTooLong = definition.delivery.retryScheduleSeconds.some((wait) => Number(wait) > MAX_RETRY_WAIT_SECONDS);
  const longest = `a wait can be at most ${writeDurations([MAX_RETRY_WAIT_SECONDS])}`;
  return [
    ...(unread || isTooLong ? [{ field: 'delivery.retryScheduleSeconds', message: unread ? message : longest }] : []),
    ...lookupErrors(draft.fields, 'fields'),
    ...(['example', 'schema'] as const).flatMap((field) => {
      const { fault } = draft[field]?.trim() ? readJson(draft[field]) : {};
      return fault ? { field, message: fault } : [];
    }),
    ...errorsOf(definitionSchema, definition),
  ];
}

/** In JSON a second row would silently replace the first, and an empty value would be null. */
function* lookupErrors(fields: FieldDraft[], list: string): Iterable<FieldError> {
  for (const [index, { source, map = [], each }] of fields.entries()) {
    if (source === 'each') yield* lookupErrors(each, `${list}.${index}.each`);
    if (source !== 'from') continue;
    const seen = new Set<string>();
    for (const [row, { key, value }] of map.entries()) {
      const at = `${list}.${index}.rows.${row}`;
      if (!key.trim()) yield { field: `${at}.key`, message: 'this needs a value to look for' };
      else if (seen.has(readKey(key))) yield { field: `${at}.key`, message: 'this is in the table twice' };
      if (!value.trim()) yield { field: `${at}.value`, message: 'this needs a value to send' };
      seen.add(readKey(key));
    }
  }
}

export const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Whether publishing the draft would give this definition, however its values were typed. */
export function meansSame(draft: TypeDraft, definition: Definition): boolean {
  const checked = check(definitionSchema, definitionOf(draft));
  return !('errors' in checked) && isSame(typeDraft(checked.value), typeDraft(definition));
}
