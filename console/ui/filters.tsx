import { Button, SegmentedControl, Select, type SelectProps, TextInput, type TextInputProps } from '@mantine/core';
import { useDebouncedCallback, useDebouncedValue } from '@mantine/hooks';
import { IconFilter, IconSearch } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { useFilters } from '../shell/address.ts';

const TYPING_PAUSE_MS = 250;
const once = { refreshMs: () => false as const, keepPrevious: true };

/** On a phone, many filters would push the rows off the screen, so they fold away while none is set. */
export function FilterBar({ of, children }: { of: object; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(Object.values(of).some(Boolean));
  return (
    <>
      {!isOpen && (
        <Button variant="default" hiddenFrom="sm" leftSection={<IconFilter size={15} />} onClick={() => setOpen(true)}>
          Filter
        </Button>
      )}
      <div className="form-row filters" data-folded={isOpen ? undefined : true}>
        {children}
      </div>
    </>
  );
}

type Choosing = Omit<SelectProps, 'value' | 'onChange'> & { value: string; onChange(value: string): void };

export function Choice({ value, onChange, ...props }: Choosing): ReactNode {
  return (
    <Select
      clearable
      clearButtonProps={{ 'aria-label': 'Clear' }}
      nothingFoundMessage="Nothing found"
      value={value || null}
      onChange={(chosen) => onChange(chosen ?? '')}
      {...props}
    />
  );
}

/** With `openTo`, it asks only what that merchant's own key may ask. */
export function useTypeNames(openTo?: string): string[] {
  const { data } = useResource<{ items: { name: string }[] }>(openTo ? api.typesOpenTo(openTo) : api.types, once);
  return data?.items.map(({ name }) => name) ?? [];
}

export function TypeChoice({ openTo, ...props }: Choosing & { openTo?: string }): ReactNode {
  const names = new Set([...useTypeNames(openTo), props.value].filter(Boolean));
  return <Choice label="Message type" placeholder="All" searchable data={[...names]} {...props} />;
}

export function MerchantChoice(props: Choosing): ReactNode {
  const [typed, setTyped] = useState('');
  const [search] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  const found = useResource(api.merchants({ search, limit: 20 }), once).data?.items ?? [];
  const names = new Map(found.map(({ id, name }) => [id, name]));
  const ids = new Set([...names.keys(), props.value].filter(Boolean));
  return (
    <Choice
      label="Merchant"
      placeholder="Name or id"
      searchable
      data={[...ids]}
      filter={({ options }) => options}
      renderOption={({ option: { value } }) => (names.get(value) ? `${names.get(value)} (${value})` : value)}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      onDropdownClose={() => setTyped('')}
      {...props}
    />
  );
}

/** Writes to the address once typing pauses. */
export function SearchFilter({ name, ...props }: TextInputProps & { name: string }): ReactNode {
  const [filters, set] = useFilters(name);
  const [typed, setTyped] = useState<string>();
  const apply = useDebouncedCallback((text: string) => set({ [name]: text.trim() }), TYPING_PAUSE_MS);
  return (
    <TextInput
      type="search"
      leftSection={<IconSearch size={15} />}
      value={typed ?? filters[name]}
      onChange={({ target }) => {
        setTyped(target.value);
        apply(target.value);
      }}
      onBlur={() => {
        apply.flush();
        setTyped(undefined);
      }}
      {...props}
    />
  );
}

/** The browser's clock reading of an instant, as a datetime-local input spells it. */
function localReading(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? '';
}

type MomentProps = Omit<TextInputProps, 'value' | 'onChange'> & { value: string; onChange(iso: string): void };

export function MomentInput({ value, onChange, error, ...props }: MomentProps): ReactNode {
  const [isUnfinished, setUnfinished] = useState(false);
  return (
    <TextInput
      type="datetime-local"
      miw="11.5rem"
      max="9999-12-31T23:59"
      defaultValue={localReading(value)}
      error={isUnfinished ? 'Fill in both the date and the time' : error}
      onBlur={({ target }) => setUnfinished(target.validity.badInput)}
      // While its year is being typed, the input passes through 0002, 0020 and 0202.
      onChange={({ target }) => target.value.startsWith('0') || onChange(new Date(target.value).toJSON() ?? '')}
      {...props}
    />
  );
}

export function PeriodFilter(): ReactNode {
  const [{ since, until }, set] = useFilters('since', 'until');
  return (
    <>
      <MomentInput label="From" value={since} onChange={(since) => set({ since })} />
      <MomentInput label="Until" value={until} onChange={(until) => set({ until })} />
    </>
  );
}

const WINDOWS = { 15: '15 min', 60: '1 hour', 360: '6 hours', 1440: '24 hours' };

export function useWindowMinutes(): string {
  return useFilters('window')[0].window || '15';
}

/** A long window is more work for the API, and changes little from one moment to the next. */
export const refreshMsFor = (windowMinutes: string): number => (Number(windowMinutes) > 60 ? 30_000 : 5000);

export function WindowFilter(): ReactNode {
  const [, set] = useFilters('window');
  return (
    <SegmentedControl
      aria-label="Time window"
      data={Object.entries(WINDOWS).map(([value, label]) => ({ value, label }))}
      value={useWindowMinutes()}
      onChange={(window) => set({ window })}
    />
  );
}
