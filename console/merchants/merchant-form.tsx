import { Select, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { nameSchema } from '../../shared/api/fields.ts';
import { type MerchantView, merchantInputSchema } from '../../shared/api/merchants.ts';
import { DEFAULT_CONCURRENCY } from '../../shared/domain/queues/lanes.ts';
import { call, onlyAt } from '../api/client.ts';
import { api } from '../api/resources.ts';
import { go } from '../shell/address.ts';
import { closeDialog, openDialog } from '../ui/dialogs.tsx';
import { errorsOf } from '../ui/field-errors.ts';
import { Form, takenAs, useForm } from '../ui/form.tsx';
import { PhonesInput, WholeNumberInput } from '../ui/inputs.tsx';
import { Notice } from '../ui/states.tsx';
import { readLines, readNumber } from '../ui/typed.ts';
import { MerchantsChoice } from './merchants-choice.tsx';

export const TIERS = [
  { value: 'regular', label: 'Regular' },
  { value: 'key', label: 'Key account' },
];

export function openMerchantDialog(merchant?: MerchantView): void {
  openDialog(merchant ? 'Edit merchant' : 'New merchant', <MerchantForm merchant={merchant} />);
}

function MerchantForm({ merchant }: { merchant: MerchantView | undefined }): ReactNode {
  const form = useForm({
    initial: {
      id: merchant?.id ?? '',
      name: merchant?.name ?? '',
      tier: merchant?.tier ?? 'regular',
      phones: merchant?.phones.join('\n') ?? '',
      partners: merchant?.partners ?? [],
      dedicated: String(merchant?.concurrency?.dedicated ?? ''),
      retry: String(merchant?.concurrency?.retry ?? ''),
    },
    schema: merchantInputSchema,
    toBody: ({ name, tier, phones, partners, dedicated, retry }) => ({
      name: name.trim() || undefined,
      tier,
      phones: readLines(phones),
      partners,
      // What the form hides stays as it is stored.
      concurrency:
        tier !== 'key'
          ? merchant?.concurrency
          : dedicated || retry
            ? { dedicated: readNumber(dedicated), retry: readNumber(retry) }
            : undefined,
    }),
    otherErrors: ({ id }) => errorsOf(nameSchema, id.trim(), 'id'),
    async submit(body, { id }) {
      const saving = call('PUT', api.merchant(id.trim()).path, body, onlyAt(merchant?.version));
      await (merchant ? saving : saving.catch(takenAs('id')));
      closeDialog();
      if (!merchant) go(`/merchants/${id.trim()}`);
    },
  });
  const unlinked = merchant?.partners.filter((id) => !form.values.partners.includes(id)) ?? [];
  return (
    <Form
      form={form}
      verb={unlinked.length > 0 ? 'Unlink and save' : merchant ? 'Save' : 'Create merchant'}
      isDangerous={unlinked.length > 0}
    >
      {!merchant && (
        <TextInput label="Id" description="The id that your events carry for it." data-autofocus {...form.bind('id')} />
      )}
      <TextInput label="Name" {...form.bind('name')} />
      <Select
        label="Tier"
        description="A key account gets queues of its own."
        data={TIERS}
        allowDeselect={false}
        {...form.bind('tier')}
      />
      {form.values.tier === 'key' && (
        <div className="form-row">
          <WholeNumberInput
            label="Workers for first attempts"
            placeholder={String(DEFAULT_CONCURRENCY.dedicated)}
            {...form.bind('dedicated', 'concurrency.dedicated')}
          />
          <WholeNumberInput
            label="Workers for retries"
            placeholder={String(DEFAULT_CONCURRENCY.retry)}
            {...form.bind('retry', 'concurrency.retry')}
          />
        </div>
      )}
      <PhonesInput label="Phones for SMS alerts" {...form.bind('phones')} />
      <MerchantsChoice
        label="Partners"
        description="Other merchants, such as an ERP vendor, whose endpoints also get this one’s events."
        {...form.bind('partners')}
      />
      {unlinked.length > 0 && (
        <Notice tone="warn">
          What has not yet been sent to {unlinked.join(' and ')} for this merchant will not be.
        </Notice>
      )}
    </Form>
  );
}
