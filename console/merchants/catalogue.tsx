import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { MAX_PAGE_SIZE } from '../../shared/api/lists.ts';
import { subscribes } from '../../shared/domain/config/endpoint.ts';
import { stringifyPlain } from '../../shared/domain/json/plain.ts';
import { nameMatcher } from '../../shared/domain/name-search.ts';
import { useFirst, useResource } from '../api/queries.ts';
import { api } from '../api/resources.ts';
import { link, useFilters } from '../shell/address.ts';
import { useIsAdmin } from '../shell/caller.ts';
import { Code } from '../ui/code.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { Page, Panel } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Statuses } from '../ui/status.tsx';
import { useMerchantLabel } from './names.tsx';
import { TestButton } from './test-button.tsx';

/** The types that one merchant may take, as that merchant sees them. */
export function Catalogue({ merchantId }: { merchantId: string }): ReactNode {
  const [{ search }] = useFilters('search');
  const label = useMerchantLabel(merchantId) ?? merchantId;
  const types = useFirst(api.typesOpenTo(merchantId), MAX_PAGE_SIZE);
  const endpoints = useResource(api.endpoints(merchantId)).data?.items;
  const matches = nameMatcher(search);
  return (
    <Page
      back={useIsAdmin() ? { href: link(`/merchants/${merchantId}`), label } : undefined}
      title="Catalogue"
      about="The message types that an endpoint can take, and the data that each carries."
    >
      <div className="form-row filters">
        <SearchFilter name="search" label="Search" placeholder="Name or description" />
      </div>
      <Loaded from={types}>
        {({ items }) => {
          const shown = items.filter(({ name, description }) => matches(name, description));
          if (shown.length === 0) return <Empty title={search ? 'No message type matches' : 'No message types yet'} />;
          return shown.map(({ name, description, example, schema, pausedAt }) => {
            const takers = endpoints?.filter((endpoint) => subscribes(endpoint, name));
            return (
              <Panel
                key={name}
                title={name}
                about={description}
                badges={<Statuses of={{ paused: pausedAt }} />}
                actions={takers
                  ?.filter(({ url }) => url)
                  .map((endpoint) => (
                    <TestButton key={endpoint.id} endpoint={endpoint} messageType={name}>
                      Send a test to {endpoint.id}
                    </TestButton>
                  ))}
              >
                {takers?.length === 0 && <Text size="sm">No endpoint takes it. Subscribe under Endpoints.</Text>}
                {example === undefined ? (
                  <Text size="sm" c="dimmed">
                    It has no example yet.
                  </Text>
                ) : (
                  <Code label={`Example of ${name}`} text={stringifyPlain(example)} />
                )}
                {schema !== undefined && <Code label={`JSON Schema of ${name}`} text={stringifyPlain(schema)} />}
              </Panel>
            );
          });
        }}
      </Loaded>
    </Page>
  );
}
