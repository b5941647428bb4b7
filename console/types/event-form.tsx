import { Text, TextInput } from '@mantine/core';
import { type ReactNode, useRef } from 'react';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import { eventSchema } from '../../shared/api/publishing.ts';
import { stringifyPlain } from '../../shared/domain/json/plain.ts';
import { call } from '../api/client.ts';
import { api } from '../api/resources.ts';
import { MerchantChoice } from '../merchants/merchant-choice.tsx';
import { go } from '../shell/address.ts';
import { openDialog } from '../ui/dialogs.tsx';
import { MomentInput } from '../ui/filters.tsx';
import { Form, useForm } from '../ui/form.tsx';
import { JsonInput } from '../ui/inputs.tsx';
import { Notice } from '../ui/states.tsx';
import { readJson } from '../ui/typed.ts';
import { recallEditing, recallSample } from './editor/stored-draft.ts';

export function openEventDialog(type: MessageTypeView): void {
  openDialog('Send an event', <EventForm type={type} />, 'lg');
}

function EventForm({ type: { name, topic, version } }: { type: MessageTypeView }): ReactNode {
  // Pressing again, after an answer was lost, sends the same event under the same id.
  const ids = useRef(new Map<string, string>()).current;
  const hasDraft = !!recallEditing(name);
  const form = useForm({
    initial: { merchantId: '', data: recallSample(name), orderKey: '', deliverAt: '' },
    schema: eventSchema,
    toBody: ({ merchantId, data, orderKey, deliverAt }) => ({
      topic,
      merchantId,
      data: readJson(data).json,
      orderKey: orderKey.trim() || undefined,
      deliverAt: deliverAt || undefined,
    }),
    otherErrors({ data }) {
      const { fault } = readJson(data);
      return fault ? [{ field: 'data', message: fault }] : [];
    },
    async submit(body, { merchantId }) {
      const content = stringifyPlain(body);
      const id = ids.get(content) ?? `console-${crypto.getRandomValues(new BigUint64Array(1))[0]}`;
      ids.set(content, id);
      await call('POST', api.events().path, { ...(body as object), id });
      go(`/events/${merchantId}`, { id, topic, sentAt: Date.now() });
    },
  });
  return (
    <Form form={form} verb={hasDraft ? `Send with version ${version}` : 'Send event'}>
      <Text size="sm">
        This publishes a real <b>{topic}</b> event. The merchant gets it through each type of that topic that it
        subscribes to.
      </Text>
      {hasDraft && (
        <Notice tone="warn">
          Your changes are not published. The merchant gets what version {version} makes of this, and not what the
          preview shows.
        </Notice>
      )}
      <MerchantChoice mustExist {...form.bind('merchantId')} />
      <JsonInput label="Data" {...form.bind('data')} />
      <div className="form-row">
        <TextInput label="Order key" placeholder="Optional" {...form.bind('orderKey')} />
        <MomentInput label="Not before" description="Leave empty for now." {...form.bind('deliverAt')} />
      </div>
    </Form>
  );
}
