import type { ReactNode } from 'react';
import type { Caller } from '../../shared/api/keys.ts';
import { Page } from '../ui/page.tsx';

export function Screens({ caller }: { caller: Caller }): ReactNode {
  return <Page title="Overview">Signed in as {caller.role}.</Page>;
}
