import { Checkbox, Text, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { JobView } from '../../shared/api/jobs.ts';
import type { MessageTypeView } from '../../shared/api/message-types.ts';
import { broadcastSchema } from '../../shared/api/publishing.ts';
import { call } from '../api/client.ts';
import { api } from '../api/resources.ts';
import { StartedJob } from '../jobs/live-progress.tsx';
import { openDialog } from '../ui/dialogs.tsx';
import { Form, useForm } from '../ui/form.tsx';
import { JsonInput } from '../ui/inputs.tsx';
import { Notice } from '../ui/states.tsx';
import { readJson } from '../ui/typed.ts';
import { recallEditing } from './editor/stored-draft.ts';

export function openBroadcastDialog(type: MessageTypeView): void {
  const id = `broadcast-${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  openDialog('Broadcast to all merchants', <BroadcastForm type={type} id={id} />, 'lg');
}

function BroadcastForm({ type: { name, topic, version }, id }: { type: MessageTypeView; id: string }): ReactNode {
  const [started, setStarted] = useState<JobView>();
  const form = useForm({
    initial: { id, data: '', isMeant: false },
    schema: broadcastSchema,
    toBody: (values) => ({ topic, id: values.id.trim(), data: readJson(values.data).json }),
    otherErrors({ data }) {
      const { fault } = readJson(data);
      return fault ? [{ field: 'data', message: fault }] : [];
    },
    submit: (body) => call<JobView>('POST', api.broadcasts.path, body).then(setStarted),
  });
  const { isMeant } = form.values;
  if (started) return <StartedJob id={started.id} />;
  return (
    <Form form={form} verb="Broadcast" isDisabled={!isMeant}>
      <Text size="sm">
        This publishes one real <b>{topic}</b> event for each merchant, who gets it through each type of that topic that
        it subscribes to. A partner gets one for each of its stores.
      </Text>
      {recallEditing(name) && (
        <Notice tone="warn">Your changes are not published. Merchants get what version {version} makes of this.</Notice>
      )}
      <JsonInput label="Data" data-autofocus {...form.bind('data')} />
      <TextInput
        label="Event id"
        description="The id and data of a stopped broadcast resume it. Nobody gets it twice."
        {...form.bind('id')}
      />
      <Checkbox
        label="Send this to every merchant"
        checked={isMeant}
        onChange={({ target }) => form.set({ isMeant: target.checked })}
      />
    </Form>
  );
}
