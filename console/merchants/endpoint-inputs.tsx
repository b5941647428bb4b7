import { Checkbox, PasswordInput, Select, Text, Textarea, TextInput } from '@mantine/core';
import { randomId } from '@mantine/hooks';
import type { ReactNode } from 'react';
import type { EndpointView } from '../../shared/api/endpoints.ts';
import { SIGNATURE_ALGORITHMS, SIGNATURE_ENCODINGS } from '../../shared/domain/config/endpoint.ts';
import type { FormState } from '../ui/form.tsx';
import { AddButton, PemInput, RemoveButton, WholeNumberInput } from '../ui/inputs.tsx';
import { Notice } from '../ui/states.tsx';
import { headerName, type Values } from './endpoint-values.ts';

// The groups of the endpoint form. They are called as functions, so that the form knows which errors have a place.

type EndpointForm = FormState<Values>;
type Flag = { [Name in keyof Values]: Values[Name] extends boolean ? Name : never }[keyof Values];

const AUTH_TYPES = [
  { value: 'none', label: 'None' },
  { value: 'basic', label: 'User name and password' },
  { value: 'oauth2', label: 'OAuth 2 client credentials' },
];

export function checkbox(form: EndpointForm, name: Flag, label: string): ReactNode {
  return (
    <Checkbox
      label={label}
      checked={form.values[name]}
      onChange={({ target }) => form.set({ [name]: target.checked })}
    />
  );
}

export function batchInputs(form: EndpointForm): ReactNode {
  return (
    <>
      {checkbox(form, 'takesBatches', 'Send several messages in one request')}
      {form.values.takesBatches && (
        <div className="form-row">
          <WholeNumberInput
            label="Most messages in a batch"
            placeholder="100"
            {...form.bind('maxSize', 'batch.maxSize')}
          />
          <WholeNumberInput
            label="Longest wait in seconds"
            placeholder="5"
            {...form.bind('maxWaitSeconds', 'batch.maxWaitSeconds')}
          />
        </div>
      )}
    </>
  );
}

export function signatureInputs(form: EndpointForm, secretIsKept: boolean): ReactNode {
  return (
    <>
      {checkbox(form, 'isSigned', 'Sign each message')}
      {form.values.isSigned ? (
        <>
          <div className="form-row">
            <TextInput
              label="Signature header"
              placeholder="X-Signature"
              {...form.bind('signatureHeader', 'signature.header')}
            />
            <Select label="Algorithm" data={SIGNATURE_ALGORITHMS} allowDeselect={false} {...form.bind('algorithm')} />
            <Select label="Encoding" data={SIGNATURE_ENCODINGS} allowDeselect={false} {...form.bind('encoding')} />
          </div>
          <div className="form-row">
            <Textarea label="Signed text" autosize spellCheck={false} {...form.bind('signs', 'signature.signs')} />
            <TextInput
              label="Value of the header"
              spellCheck={false}
              {...form.bind('signatureValue', 'signature.value')}
            />
          </div>
          <Text size="xs" c="dimmed">
            The body is the data alone. Both of these, and your own headers, may also hold{' '}
            {'{id}, {timestamp}, {type} and {merchantId}'}.
          </Text>
          <PasswordInput
            label="Secret"
            autoComplete="new-password"
            placeholder={secretIsKept ? 'Unchanged' : 'Made for you'}
            {...form.bind('secret')}
          />
        </>
      ) : (
        form.values.authType === 'none' &&
        !form.values.hasClientCert && (
          <Notice tone="warn">
            Without a signature or credentials, the receiver cannot tell these messages from forged ones.
          </Notice>
        )
      )}
    </>
  );
}

export function credentialInputs(form: EndpointForm, { auth, tls }: Partial<EndpointView> = {}): ReactNode {
  const { authType, hasClientCert, hasCa } = form.values;
  // An empty one is no mistake in itself, so the API's own words are shown.
  const secret = (name: 'password' | 'clientSecret') => ({
    ...form.bind(name),
    error: form.errorAt(`auth.${name}`),
    autoComplete: 'new-password',
    placeholder: auth?.type === authType ? 'Unchanged' : undefined,
  });
  const pem = (name: 'cert' | 'key' | 'ca') => ({
    ...form.bind(name, `tls.${name}`),
    placeholder:
      tls?.[name] === null ? 'Unchanged' : `-----BEGIN ${name === 'key' ? 'PRIVATE KEY' : 'CERTIFICATE'}-----`,
  });
  return (
    <>
      <Select
        label="Authentication"
        description="Passwords and keys are never shown again."
        data={AUTH_TYPES}
        allowDeselect={false}
        {...form.bind('authType')}
      />
      {authType === 'basic' && (
        <div className="form-row">
          <TextInput label="User name" autoComplete="off" {...form.bind('username', 'auth.username')} />
          <PasswordInput label="Password" {...secret('password')} />
        </div>
      )}
      {authType === 'oauth2' && (
        <>
          <TextInput label="Token URL" type="url" {...form.bind('tokenUrl', 'auth.tokenUrl')} />
          <div className="form-row">
            <TextInput label="Client id" autoComplete="off" {...form.bind('clientId', 'auth.clientId')} />
            <PasswordInput label="Client secret" {...secret('clientSecret')} />
            <TextInput label="Scope" placeholder="Optional" {...form.bind('scope', 'auth.scope')} />
          </div>
        </>
      )}
      {checkbox(form, 'hasClientCert', 'Show a client certificate (mutual TLS)')}
      {hasClientCert && <PemInput label="Client certificate" {...pem('cert')} />}
      {hasClientCert && <PemInput label="Private key" {...pem('key')} />}
      {checkbox(form, 'hasCa', 'The server’s certificate is from a private authority')}
      {hasCa && <PemInput label="The authority’s certificate" {...pem('ca')} />}
    </>
  );
}

export function headerInputs(form: EndpointForm): ReactNode {
  const { headers } = form.values;
  return (
    <>
      {headers.map((header, index) => {
        const change = (to: object): void => form.set({ headers: headers.with(index, { ...header, ...to }) });
        return (
          <div key={header.key} className="form-row">
            <TextInput
              aria-label="Header name"
              placeholder="Header"
              value={header.name}
              readOnly={header.isStored}
              onChange={({ target }) => change({ name: target.value })}
              error={form.errorAt(`headers.${headerName(header)}`)}
            />
            <TextInput
              aria-label="Header value"
              placeholder={header.isStored ? 'Unchanged' : 'Value'}
              autoComplete="off"
              value={header.value}
              onChange={({ target }) => change({ value: target.value })}
            />
            <RemoveButton label="Remove header" onClick={() => form.set({ headers: headers.toSpliced(index, 1) })} />
          </div>
        );
      })}
      <AddButton
        onClick={() => form.set({ headers: [...headers, { key: randomId(), name: '', value: '', isStored: false }] })}
      >
        Add a header
      </AddButton>
    </>
  );
}
