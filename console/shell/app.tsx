import { Center, Loader } from '@mantine/core';
import { ModalsProvider } from '@mantine/modals';
import { QueryClientProvider } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { newQueryClient, useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { refuseKey, useSession } from '../api/session.ts';
import { Failure } from '../ui/states.tsx';
import { CallerContext } from './caller.ts';
import { Frame } from './frame.tsx';
import { Screens } from './screens.tsx';
import { SignIn } from './sign-in.tsx';

export function App(): ReactNode {
  const { key, refusal } = useSession();
  return key ? <KeyedCache key={key} /> : <SignIn refusal={refusal} />;
}

/** What one key has read is gone before the next signs in. */
function KeyedCache(): ReactNode {
  const [client] = useState(newQueryClient);
  return (
    <QueryClientProvider client={client}>
      <SignedIn />
    </QueryClientProvider>
  );
}

function SignedIn(): ReactNode {
  const { data: caller, error, refetch } = useResource(api.me, { refreshMs: () => false });
  useEffect(() => {
    if (caller?.role === 'publisher') refuseKey('This key can only publish events. Use an admin or merchant key.');
  }, [caller]);

  if (!caller || caller.role === 'publisher') {
    return (
      <Center component="main" mih="100dvh">
        {error ? <Failure error={error} retry={refetch} /> : <Loader role="status" aria-label="Signing in" />}
      </Center>
    );
  }
  return (
    <CallerContext value={caller}>
      <ModalsProvider>
        <Frame caller={caller}>
          <Screens caller={caller} />
        </Frame>
      </ModalsProvider>
    </CallerContext>
  );
}
