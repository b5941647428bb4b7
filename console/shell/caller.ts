import { createContext, use } from 'react';
import type { Caller } from '../../shared/api/keys.ts';

export const CallerContext = createContext<Caller | undefined>(undefined);

export const useIsAdmin = (): boolean => use(CallerContext)?.role === 'admin';
