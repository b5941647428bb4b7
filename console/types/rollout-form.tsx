import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { type MessageTypeView, rolloutInputSchema } from '../../shared/api/message-types.ts';
import { call, onlyAt } from '../api/client.ts';
import { api } from '../api/resources.ts';
import { MerchantsChoice } from '../merchants/merchants-choice.tsx';
import { go } from '../shell/address.ts';
import { closeDialog, openDialog } from '../ui/dialogs.tsx';
import { Form, useForm } from '../ui/form.tsx';
import { DefinitionDiff } from './definition-diff.tsx';
import { definitionOf, type TypeDraft, typeDraft } from './editor/type-draft.ts';

interface Props {
  readonly type: MessageTypeView;
  /** Without one, the rollout keeps its definition. */
  readonly draft: TypeDraft | undefined;
  readonly onSaved: (() => void) | undefined;
}

export function openRolloutDialog(type: MessageTypeView, draft?: TypeDraft, onSaved?: () => void): void {
  openDialog(
    draft ? 'Roll out to chosen merchants' : 'Who gets the new rule',
    <RolloutForm {...{ type, draft, onSaved }} />,
    'lg',
  );
}

function RolloutForm({ type, draft, onSaved }: Props): ReactNode {
  const { name, rollout } = type;
  const form = useForm({
    initial: { merchants: rollout?.merchants ?? [] },
    schema: rolloutInputSchema,
    toBody: ({ merchants }) => ({ definition: draft ? definitionOf(draft) : rollout?.definition, merchants }),
    async submit(body) {
      await call('PUT', api.rollout(name).path, body, onlyAt(rollout?.version));
      onSaved?.();
      closeDialog();
      go(`/types/${name}/rollout`);
    },
  });
  return (
    <Form form={form} verb={rollout ? 'Save the rollout' : 'Start the rollout'}>
      <Text size="sm">
        They get the new filter and fields from now on, and everyone else keeps version {type.version}. Changes to the
        audience and to delivery take effect when you promote it.
      </Text>
      {draft && <DefinitionDiff from={typeDraft(type)} to={{ ...draft, audience: draft.audience ?? type.audience }} />}
      <MerchantsChoice
        label="Merchants"
        description="A partner gets the new rule, for all its stores, only if it is listed itself."
        {...form.bind('merchants')}
      />
    </Form>
  );
}
