import { type ReactNode, useLayoutEffect, useMemo, useRef } from 'react';
import type { Edited } from './inputs.tsx';

export interface Listed<Item> extends Edited<Item> {
  readonly index: number;
  readonly isLast: boolean;
  moveBy(places: number): void;
  remove(): void;
}

interface ListProps<Item> extends Edited<Item[]> {
  readonly row: (item: Listed<Item>) => ReactNode;
}

export function EachOf<Item>({ row, ...list }: ListProps<Item>): ReactNode {
  const latest = useRef(list);
  useLayoutEffect(() => {
    latest.current = list;
  });
  return list.value.map((value, index, { length }) => (
    <Steady
      key={index}
      row={row}
      latest={latest}
      at={`${list.at}.${index}`}
      value={value}
      index={index}
      isLast={index === length - 1}
    />
  ));
}

interface SteadyProps<Item>
  extends Pick<Listed<Item>, 'at' | 'value' | 'index' | 'isLast'>,
    Pick<ListProps<Item>, 'row'> {
  readonly latest: { readonly current: Edited<Item[]> };
}

/** Draws a row again only when its own item changes, so that typing stays quick in a rule of hundreds of fields. */
function Steady<Item>({ row: Row, latest, at, value, index, isLast }: SteadyProps<Item>): ReactNode {
  return useMemo(() => {
    const edit = (change: (items: Item[]) => Item[]): void => latest.current.onChange(change(latest.current.value));
    return (
      <Row
        {...{ at, value, index, isLast }}
        onChange={(changed) => edit((items) => items.with(index, changed))}
        moveBy={(places) => edit((items) => items.toSpliced(index, 1).toSpliced(index + places, 0, value))}
        remove={() => edit((items) => items.toSpliced(index, 1))}
      />
    );
  }, [Row, latest, at, value, index, isLast]);
}
