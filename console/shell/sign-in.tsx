import { Button, Center, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { signIn } from '../api/session.ts';
import logo from '../logo.svg';

export function SignIn({ refusal }: { refusal: string | undefined }): ReactNode {
  const [key, setKey] = useState('');
  return (
    <Center component="main" mih="100dvh" p="md">
      <title>Sign in · bmq</title>
      <form
        className="panel"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(key);
        }}
      >
        <Stack p="xl" w={380} maw="calc(100vw - 2rem)">
          <img src={logo} alt="" width={40} height={40} />
          <div>
            <Title order={1}>Sign in to bmq</Title>
            <Text c="dimmed" size="sm" mt={4}>
              Use an admin key, or the merchant key that you were given.
            </Text>
          </div>
          <PasswordInput
            label="Key"
            value={key}
            onChange={({ target }) => setKey(target.value)}
            error={refusal}
            errorProps={{ role: 'alert' }}
            description="It is kept in this tab until you close it or sign out."
            autoComplete="current-password"
            autoFocus
          />
          <Button type="submit" disabled={!key.trim()}>
            Sign in
          </Button>
        </Stack>
      </form>
    </Center>
  );
}
