import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { type FormEvent, type ReactNode, useMemo, useState } from 'react';
import type { MessageTypeView } from '../../../shared/api/message-types.ts';
import { stringifyPlain } from '../../../shared/domain/json/plain.ts';
import { ApiFailure, isInDoubt } from '../../api/client.ts';
import { go } from '../../shell/address.ts';
import { confirm } from '../../ui/dialogs.tsx';
import { inFormWords } from '../../ui/field-errors.ts';
import { focusFirstError } from '../../ui/form.tsx';
import { JsonInput } from '../../ui/inputs.tsx';
import { Panel } from '../../ui/page.tsx';
import { Notice } from '../../ui/states.tsx';
import { indented, readJson } from '../../ui/typed.ts';
import { TopicChange } from '../consequences.tsx';
import { openRolloutDialog } from '../rollout-form.tsx';
import { CatalogueEntry } from './catalogue-entry.tsx';
import { Conditions } from './conditions.tsx';
import { editingOf, NewerVersion, openConflict } from './conflict.tsx';
import { DeliverySettings } from './delivery-settings.tsx';
import { Fields } from './fields.tsx';
import { type Edited, ErrorsContext, PlainInput, partsOf, SampleContext, useError } from './inputs.tsx';
import { Preview, previewOf } from './preview.tsx';
import { References } from './references.tsx';
import { envelopeOf } from './sample.ts';
import { rememberEditing } from './stored-draft.ts';
import type { TypeDraft } from './type-draft.ts';
import { useEditing } from './use-editing.ts';

export function Editor({ type, deletedName }: { type?: MessageTypeView; deletedName?: string }): ReactNode {
  const { editing, change, sample, setSample, isChanged, isBehind, mistakes, publishing } = useEditing(
    type,
    deletedName,
  );
  const [wasTried, setTried] = useState(false);
  const { json, fault } = useMemo(() => (sample.trim() ? readJson(sample) : { json: undefined, fault: '' }), [sample]);
  const { draft } = editing;
  const whole: Edited<TypeDraft> = { at: '', value: draft, onChange: (draft) => change({ draft }) };
  const part = partsOf(whole);
  const envelope = envelopeOf(json);
  const preview = previewOf(draft, json, mistakes);
  const errors = [...mistakes, ...(publishing.error instanceof ApiFailure ? publishing.error.errors : [])];

  // Every input reads these two, and would be drawn again for each new copy of them.
  const errorsText = JSON.stringify(errors);
  const shownErrors = useMemo(() => ({ errors: JSON.parse(errorsText), wasTried }), [errorsText, wasTried]);
  const samples = useMemo(() => (json === undefined ? [] : [json]), [json]);

  const publish = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setTried(mistakes.length > 0);
    if (mistakes.length > 0) focusFirstError(event.currentTarget);
    else if (type && !isBehind && draft.topic.trim() !== type.topic) {
      confirm({
        title: 'Change the topic?',
        consequence: <TopicChange type={type} to={draft.topic.trim()} />,
        verb: 'Change topic and publish',
        run: async () => publishing.mutate(undefined),
      });
    } else publishing.mutate(undefined);
  };
  const rollOut = (current: MessageTypeView, form: HTMLElement | null): void => {
    setTried(mistakes.length > 0);
    if (mistakes.length > 0) focusFirstError(form ?? document.body);
    else if (isBehind) openConflict(editing, current, change);
    else {
      openRolloutDialog(current, draft, () => {
        rememberEditing(current.name, undefined);
        change(editingOf(current));
      });
    }
  };
  const discard = (): void =>
    confirm({
      title: 'Discard your changes?',
      consequence: type ? `The form goes back to version ${type.version}.` : 'The form is emptied.',
      verb: 'Discard',
      isDangerous: true,
      async run() {
        if (!deletedName) return change(editingOf(type));
        rememberEditing(deletedName, undefined);
        go('/types');
      },
    });
  const unwrap = (): void => {
    setSample(stringifyPlain(envelope?.data, 2));
    if (!draft.topic) part('topic').onChange(envelope?.topic ?? '');
  };

  return (
    <ErrorsContext value={shownErrors}>
      <SampleContext value={samples}>
        <form className="split" noValidate onSubmit={publish} onKeyDown={keepEnterFromPublishing}>
          <Stack>
            <Panel>
              <div className="form-row">
                {!type && (
                  <PlainInput
                    label="Name"
                    placeholder="newOrder"
                    description="What merchants subscribe to."
                    at="name"
                    value={editing.name}
                    onChange={(name) => change({ name })}
                  />
                )}
                <PlainInput
                  label="Topic"
                  placeholder="order.created"
                  description="The events it is made from."
                  {...part('topic')}
                />
              </div>
              <Description {...part('description')} />
            </Panel>
            <Panel title="Sample event" about="Paste the data of one event. It stays in this tab.">
              <JsonInput
                aria-label="Sample data"
                placeholder={'{ "order": { "id": 9007199254740993, "total": 10.50 } }'}
                value={sample}
                error={fault}
                onChange={({ target: { value }, nativeEvent }) =>
                  setSample((nativeEvent as InputEvent).inputType === 'insertFromPaste' ? indented(value) : value)
                }
              />
              {envelope && (
                <Notice
                  tone="info"
                  action={
                    <Button variant="default" size="xs" onClick={unwrap}>
                      Use only its data
                    </Button>
                  }
                >
                  This looks like a whole event. A rule sees only the data inside it.
                </Notice>
              )}
            </Panel>
            <Panel
              title="Fields"
              about="What the merchant gets, in this order. With no fields, it gets the data as it is."
            >
              <Fields {...part('fields')} />
            </Panel>
            <Panel title="Filter" about="An event is sent only if every condition holds.">
              <Conditions
                at="when"
                value={draft.when ?? []}
                onChange={(when) => part('when').onChange(when.length > 0 ? when : undefined)}
              />
            </Panel>
            <References sample={json} {...part('referencePaths')} />
            <CatalogueEntry preview={preview?.kind === 'converted' ? preview.json : undefined} {...whole} />
            <DeliverySettings {...whole} />
          </Stack>
          <div className="sticky">
            <Panel title="What the merchant gets">
              <Preview result={preview} errors={mistakes} />
              {type && isBehind && (
                <Notice
                  tone="warn"
                  action={
                    <Button variant="default" size="xs" onClick={() => openConflict(editing, type, change)}>
                      See what changed
                    </Button>
                  }
                >
                  <NewerVersion type={type} />
                </Notice>
              )}
              {publishing.error && (
                <Notice tone="bad">
                  {!isInDoubt(publishing.error) && 'Not published. '}
                  {inFormWords(publishing.error.message)}
                </Notice>
              )}
              <Group gap="xs">
                <Button
                  type="submit"
                  loading={publishing.isPending}
                  disabled={!!type && (!isChanged || !!type.rollout)}
                >
                  Publish
                </Button>
                {type && isChanged && (
                  <Button variant="default" onClick={({ currentTarget }) => rollOut(type, currentTarget.form)}>
                    {type.rollout ? 'Replace the rollout' : 'Roll out'}
                  </Button>
                )}
                {isChanged && (
                  <Button variant="subtle" color="gray" onClick={discard}>
                    Discard
                  </Button>
                )}
                <Text size="xs" c="dimmed" ml="auto">
                  {type && (isChanged ? 'Unpublished changes' : `Version ${editing.baseVersion} is published`)}
                </Text>
              </Group>
            </Panel>
          </div>
        </form>
      </SampleContext>
    </ErrorsContext>
  );
}

/** Enter in a half-finished field would otherwise put the rule in front of every merchant. */
function keepEnterFromPublishing(event: { key: string; target: EventTarget; preventDefault(): void }): void {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement) event.preventDefault();
}

function Description({ at, value = '', onChange }: Edited<string | undefined>): ReactNode {
  return (
    <TextInput
      label="Description"
      placeholder="Optional. Merchants can read it."
      value={value}
      error={useError(at, value)}
      onChange={({ target }) => onChange(target.value || undefined)}
    />
  );
}
