import { Button, Checkbox } from '@mantine/core';
import type { ReactNode } from 'react';
import { MerchantsChoice } from '../../merchants/merchants-choice.tsx';
import { JsonInput } from '../../ui/inputs.tsx';
import { Panel } from '../../ui/page.tsx';
import { Notice } from '../../ui/states.tsx';
import { indented } from '../../ui/typed.ts';
import { type Edited, partsOf, useError } from './inputs.tsx';
import type { TypeDraft } from './type-draft.ts';

/** Who sees the type in the portal, and what they read there. `preview` is what the rule makes of the sample. */
export function CatalogueEntry({ preview, ...type }: Edited<TypeDraft> & { preview: string | undefined }): ReactNode {
  const part = partsOf(type);
  const { audience, example } = type.value;
  const audienceError = useError('audience', String(audience));
  const offered = preview && indented(preview);
  return (
    <Panel title="Catalogue" about="What merchants read about this type in their portal.">
      <JsonText
        label="Example"
        description="Test calls send it. Use made-up data: every merchant who sees the type can read it."
        {...part('example')}
      />
      <div>
        <Button
          variant="default"
          size="xs"
          disabled={!offered || offered === example}
          onClick={() => part('example').onChange(offered)}
        >
          Use the preview as the example
        </Button>
      </div>
      <JsonText
        label="JSON Schema"
        description="The example must fit it. Messages are not checked against it."
        {...part('schema')}
      />
      <Checkbox
        label="Only chosen merchants see and get this type"
        checked={audience !== undefined}
        onChange={({ target }) => part('audience').onChange(target.checked ? [] : undefined)}
      />
      {audience && (
        <MerchantsChoice
          label="Audience"
          description="A partner gets it only if it is listed itself."
          value={audience}
          error={audienceError}
          onChange={part('audience').onChange}
        />
      )}
      {audience?.length === 0 && <Notice tone="warn">With nobody chosen, nobody gets this type.</Notice>}
    </Panel>
  );
}

function JsonText({
  at,
  value = '',
  onChange,
  ...props
}: Edited<string | undefined> & { label: string; description: string }): ReactNode {
  return (
    <JsonInput
      {...props}
      placeholder="Optional"
      minRows={1}
      value={value}
      error={useError(at, value)}
      onChange={({ target }) => onChange(target.value || undefined)}
    />
  );
}
