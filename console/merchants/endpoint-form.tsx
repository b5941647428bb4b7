import { Anchor, Box, Input, PasswordInput, Select, TagsInput, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import {
  type EndpointSecret,
  type EndpointView,
  type EndpointWithSecret,
  endpointInputSchema,
} from '../../shared/api/endpoints.ts';
import { nameSchema } from '../../shared/api/fields.ts';
import { subscribes } from '../../shared/domain/config/endpoint.ts';
import { unmatchedPatterns } from '../../shared/domain/config/names.ts';
import { fromPlain } from '../../shared/domain/json/plain.ts';
import { call, onlyAt } from '../api/client.ts';
import { useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { Conditions } from '../types/editor/conditions.tsx';
import { ErrorsContext, SampleContext } from '../types/editor/inputs.tsx';
import { closeDialog, openDialog, showSecrets } from '../ui/dialogs.tsx';
import { errorsOf } from '../ui/field-errors.ts';
import { Form, takenAs, useForm } from '../ui/form.tsx';
import { WholeNumberInput } from '../ui/inputs.tsx';
import { Notice } from '../ui/states.tsx';
import { batchInputs, checkbox, credentialInputs, headerInputs, signatureInputs } from './endpoint-inputs.tsx';
import { bodyOf, FORMATS, headerName, type Values, valuesOf } from './endpoint-values.ts';

export function showEndpointSecret({ secret, token }: Partial<EndpointSecret>): void {
  const advice = 'The receiver checks each message’s signature with this. Keep it private.';
  showSecrets('Signing secret', advice, { Secret: secret, Token: token });
}

export function openEndpointDialog(merchantId: string, endpoint?: EndpointView): void {
  const title = endpoint ? `Edit ${endpoint.id}` : 'New endpoint';
  openDialog(title, <EndpointForm merchantId={merchantId} endpoint={endpoint} />, 'lg');
}

function prefixesOf(typeNames: readonly string[]): string[] {
  return [...new Set(typeNames.flatMap((name) => /^[^.]+\./.exec(name)?.[0].concat('*') ?? []))];
}

function EndpointForm({ merchantId, endpoint }: { merchantId: string; endpoint: EndpointView | undefined }): ReactNode {
  const types = useResource(api.typesOpenTo(merchantId), { refreshMs: () => false }).data?.items ?? [];
  const typeNames = types.map(({ name }) => name);
  const { success, headers, rateLimitPerSecond, auth, tls } = endpoint ?? {};
  const [showsAll, setShowsAll] = useState([success, headers, rateLimitPerSecond, auth, tls].some(Boolean));
  const unknownOf = ({ takesAll, messageTypes }: Values): string[] =>
    takesAll ? [] : unmatchedPatterns(messageTypes, typeNames).filter((name) => !endpoint?.messageTypes.includes(name));
  const form = useForm({
    initial: valuesOf(endpoint),
    schema: endpointInputSchema,
    toBody: bodyOf,
    otherErrors: (values) => [
      ...errorsOf(nameSchema, values.id.trim(), 'id'),
      ...(values.takesUnknown ? [] : unknownOf(values)).map((name) => ({
        field: 'messageTypes',
        message: `there is no message type "${name}". Choose one from the list`,
      })),
      ...values.headers
        .map(headerName)
        .filter((name, index, names) => name && names.indexOf(name) < index)
        .map((name) => ({ field: `headers.${name}`, message: 'this header is given twice' })),
    ],
    async submit(body, { id, secret }) {
      const { path } = api.endpoint(merchantId, id.trim());
      const saving = call<EndpointWithSecret>('PUT', path, body, onlyAt(endpoint?.version));
      const saved = await (endpoint ? saving : saving.catch(takenAs('id')));
      if (saved.secret && (saved.profile === 'standard' || (saved.signature && !secret))) showEndpointSecret(saved);
      else closeDialog();
    },
  });
  const { takesAll, profile } = form.values;
  const isCalled = profile !== 'poll';
  const unknown = unknownOf(form.values);
  const examples = types.flatMap(({ name, example }) =>
    example !== undefined && (takesAll || subscribes(form.values, name)) ? [fromPlain(example)] : [],
  );
  const changesFormat = !!endpoint && endpoint.profile !== profile;
  const kept = endpoint?.profile === profile ? 'Unchanged' : undefined;
  const confidential = { autoComplete: 'new-password', placeholder: kept };

  return (
    <Form
      form={form}
      verb={changesFormat ? 'Replace credentials and save' : endpoint ? 'Save' : 'Create endpoint'}
      isDangerous={changesFormat}
    >
      {!endpoint && <TextInput label="Id" placeholder="orders" data-autofocus {...form.bind('id')} />}
      {isCalled && (
        <TextInput
          label="URL"
          type="url"
          placeholder="https://shop.example/webhooks"
          data-autofocus
          {...form.bind('url')}
        />
      )}
      {checkbox(form, 'takesAll', 'Receives all message types')}
      {!takesAll && (
        <TagsInput
          label="Message types"
          description="Names, or prefixes such as order.* for all that start so."
          data={[...typeNames, ...prefixesOf(typeNames)]}
          {...form.bind('messageTypes')}
        />
      )}
      {unknown.length > 0 &&
        checkbox(form, 'takesUnknown', `Subscribe to ${unknown.join(', ')} although there is no such type yet`)}
      <Input.Wrapper
        label="Filter"
        labelElement="div"
        description="It gets a message only if every condition holds for its data."
      >
        <ErrorsContext value={{ errors: form.errorAt('when') ? form.errors : [], wasTried: true }}>
          <SampleContext value={examples}>
            <Box mt="xs">
              <Conditions at="when" value={form.values.when} onChange={(when) => form.set({ when })} />
            </Box>
          </SampleContext>
        </ErrorsContext>
      </Input.Wrapper>
      {checkbox(form, 'ordered', 'Send events that share an order key one after the other')}
      <Select
        label="Format"
        data={Object.entries(FORMATS).map(([value, label]) => ({ value, label }))}
        allowDeselect={false}
        {...form.bind('profile')}
        // One format's secret is not the other's, and its box may be hidden.
        onChange={(chosen) => form.set({ profile: chosen as Values['profile'], secret: '' })}
      />
      {changesFormat && (
        <Notice tone="warn">
          Saving replaces this endpoint’s secret at once, and the present one cannot be brought back. Its messages fail
          until the receiver expects the new format.
        </Notice>
      )}
      {profile === 'jddj' && (
        <div className="form-row">
          <TextInput label="App key" {...form.bind('appKey')} />
          <PasswordInput label="Token" {...confidential} {...form.bind('token')} />
          <PasswordInput label="Secret" {...confidential} {...form.bind('secret')} />
        </div>
      )}
      {profile === 'custom' && signatureInputs(form, !!kept)}
      {!isCalled && (
        <WholeNumberInput
          label="Minutes without a poll before an alert"
          description="The receiver fetches its messages with an API key, and needs no URL."
          placeholder="15"
          {...form.bind('alertAfterMinutes')}
        />
      )}
      {isCalled && profile !== 'jddj' && batchInputs(form)}
      {!isCalled ? null : showsAll ? (
        <>
          <div className="form-row">
            <WholeNumberInput
              label="Most requests a second"
              placeholder="No limit"
              {...form.bind('rateLimitPerSecond')}
            />
            {profile === 'standard' && (
              <PasswordInput
                label="Your own secret"
                {...confidential}
                placeholder={kept ?? 'Made for you'}
                description={kept && 'A new one ends the old ones at once.'}
                {...form.bind('secret')}
              />
            )}
          </div>
          <div className="form-row">
            <TextInput
              label="Success field in the reply"
              placeholder="code"
              description="Without one, any 2xx reply counts."
              {...form.bind('successPath', 'success.path')}
            />
            <TextInput label="Success values" placeholder="0, ok" {...form.bind('successValues', 'success.values')} />
          </div>
          {credentialInputs(form, endpoint)}
          {headerInputs(form)}
        </>
      ) : (
        <Anchor component="button" type="button" ta="left" onClick={() => setShowsAll(true)}>
          Rate limit, credentials, headers and more
        </Anchor>
      )}
    </Form>
  );
}
