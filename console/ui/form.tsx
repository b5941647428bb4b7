import { Button, Group, Stack } from '@mantine/core';
import { type ChangeEvent, type FormEvent, type ReactNode, useState } from 'react';
import type { z } from 'zod';
import type { FieldError } from '../../shared/api/problem.ts';
import { ApiFailure, isInDoubt, isStale } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { DialogButtons } from './dialogs.tsx';
import { errorsOf, inFormWords, isUnder, messageFor } from './field-errors.ts';
import { Notice } from './states.tsx';

interface FormOptions<Values> {
  readonly initial: Values;
  /** The API's own, so that errors show before anything is sent. */
  readonly schema: z.ZodType;
  toBody(values: Values): unknown;
  /** About what is not in the body, such as an id. */
  otherErrors?(values: Values): FieldError[];
  submit(body: unknown, values: Values): Promise<unknown>;
}

interface Binding<Value> {
  readonly value: Value;
  readonly error: string | undefined;
  onChange(change: ChangeEvent<{ value: string }> | Value | string | number | null): void;
}

interface Submission {
  onSubmit(event: FormEvent<HTMLFormElement>): void;
  readonly change: { readonly isPending: boolean; readonly error: unknown };
  /** What went wrong that no field shows. */
  problem(): string | undefined;
}

export interface FormState<Values> extends Submission {
  readonly values: Values;
  readonly isChanged: boolean;
  /** Those to show now. */
  readonly errors: FieldError[];
  set(change: Partial<Values>): void;
  /** Props for an input. `path` is where the API reports its errors. */
  bind<Name extends keyof Values & string>(name: Name, path?: string): Binding<Values[Name]>;
  errorAt(path: string, value?: unknown): string | undefined;
}

export function focusFirstError(form: HTMLElement): void {
  setTimeout(() => form.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus());
}

export function useForm<Values extends object>(options: FormOptions<Values>): FormState<Values> {
  const [values, setValues] = useState(options.initial);
  const [wasTried, setTried] = useState(false);
  const body = options.toBody(values);
  const { mutate, reset, isPending, error: failure } = useChange(() => options.submit(body, values));
  const [wasInDoubt, setInDoubt] = useState(false);
  if (isInDoubt(failure) && !wasInDoubt) setInDoubt(true);

  const own = [...(options.otherErrors?.(values) ?? []), ...errorsOf(options.schema, body)];
  const errors = [...(wasTried ? own : []), ...(failure instanceof ApiFailure ? failure.errors : [])];
  const shownPaths: string[] = [];
  const errorAt = (path: string, value?: unknown): string | undefined => {
    shownPaths.push(path);
    const error = errors.find((each) => isUnder(path, each));
    return error && messageFor(error, value);
  };
  const set = (change: Partial<Values>): void => {
    if (failure) reset();
    setValues((current) => ({ ...current, ...change }));
  };

  return {
    values,
    isChanged: JSON.stringify(values) !== JSON.stringify(options.initial),
    errors,
    set,
    errorAt,
    bind: (name, path = name) => ({
      value: values[name],
      error: errorAt(path, values[name]),
      onChange(change) {
        const isEvent = typeof change === 'object' && change !== null && 'target' in change;
        set({ [name]: isEvent ? change.target.value : (change ?? '') } as Partial<Values>);
      },
    }),
    onSubmit(event) {
      event.preventDefault();
      setTried(true);
      // A date that is half typed reads as none at all, which would widen a job to everything.
      const unfinished = [...event.currentTarget.querySelectorAll('input')].find(
        ({ validity }) => validity.badInput || validity.rangeUnderflow,
      );
      if (unfinished) unfinished.reportValidity();
      else if (own.length > 0) focusFirstError(event.currentTarget);
      else if (!isPending) mutate(undefined);
    },
    change: { isPending, error: failure },
    problem() {
      if (wasInDoubt && (isStale(failure) || failure?.message === TAKEN)) return PERHAPS_SAVED;
      if (isStale(failure)) return CHANGED_MEANWHILE;
      if (errors.length === 0) return failure ? inFormWords(failure.message) : undefined;
      const unshown = errors.find((error) => !shownPaths.some((path) => isUnder(path, error)));
      return unshown && inFormWords(unshown.message);
    },
  };
}

const CHANGED_MEANWHILE =
  'Nothing was saved, because someone else changed this after you opened it. Open it again to see their version.';

const PERHAPS_SAVED =
  'Your earlier try seems to have been saved, although its answer was lost. Open it again to check.';
const TAKEN = 'This is already in use.';

interface FormProps {
  readonly form: Submission;
  readonly verb: string;
  readonly isDangerous?: boolean;
  readonly isDisabled?: boolean;
  /** It is part of a page, not a dialog. */
  readonly inPage?: boolean;
  readonly children: ReactNode;
}

export function Form({ form, verb, isDangerous, isDisabled, inPage, children }: FormProps): ReactNode {
  const problem = form.problem();
  const submit = (
    <Button type="submit" color={isDangerous ? 'red' : undefined} disabled={isDisabled} loading={form.change.isPending}>
      {verb}
    </Button>
  );
  return (
    <form onSubmit={form.onSubmit} noValidate>
      <Stack>
        {children}
        {problem && <Notice tone="bad">{problem}</Notice>}
        {inPage ? <Group>{submit}</Group> : <DialogButtons change={form.change}>{submit}</DialogButtons>}
      </Stack>
    </form>
  );
}

/** For a create that was sent with If-None-Match: its 412 means that the id is taken. */
export function takenAs(field: string): (error: unknown) => never {
  return (error) => {
    if (!isStale(error)) throw error;
    throw new ApiFailure(409, TAKEN, [{ field, message: 'this is already in use' }]);
  };
}
