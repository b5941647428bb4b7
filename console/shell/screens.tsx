import { Anchor } from '@mantine/core';
import { Component, type ReactNode } from 'react';
import { Route, Router, Switch } from 'wouter';
import type { Caller } from '../../shared/api/keys.ts';
import { Audit } from '../admin/audit.tsx';
import { Keys } from '../admin/keys.tsx';
import { Settings } from '../admin/settings.tsx';
import { AlertPage } from '../alerts/alert-page.tsx';
import { Alerts } from '../alerts/alerts.tsx';
import { AnyDeliveries, Deliveries } from '../deliveries/deliveries.tsx';
import { DeliveryPage } from '../deliveries/delivery-page.tsx';
import { Diagnostics } from '../diagnostics/diagnostics.tsx';
import { SubscriptionPage } from '../diagnostics/subscription-page.tsx';
import { EventPage } from '../events/event-page.tsx';
import { Events, OwnEvents } from '../events/events.tsx';
import { FailedEventPage } from '../events/failed-event-page.tsx';
import { FailedEvents } from '../events/failed-events.tsx';
import { Jobs } from '../jobs/jobs.tsx';
import { Catalogue } from '../merchants/catalogue.tsx';
import { MerchantPage } from '../merchants/merchant-page.tsx';
import { Merchants } from '../merchants/merchants.tsx';
import { Overview } from '../overview/overview.tsx';
import { SearchPage } from '../search/search-page.tsx';
import { NewType, TypePage } from '../types/type-page.tsx';
import { Types } from '../types/types.tsx';
import { Page } from '../ui/page.tsx';
import { Failure } from '../ui/states.tsx';
import { link, usePath } from './address.ts';

const ADMIN_ROUTES = (
  <>
    <Route path="/" component={Overview} />
    <Route path="/diagnostics" component={Diagnostics} />
    <Route path="/diagnostics/:merchantId/:messageType/:endpointId">
      {(params) => <SubscriptionPage {...params} />}
    </Route>
    <Route path="/alerts" component={Alerts} />
    <Route path="/alerts/:id">{({ id }) => <AlertPage id={id} />}</Route>
    <Route path="/types" component={Types} />
    <Route path="/new-type" component={NewType} />
    <Route path="/types/:name/:tab?">{({ name, tab }) => <TypePage name={name} tab={tab} />}</Route>
    <Route path="/merchants" component={Merchants} />
    <Route path="/merchants/:id">{({ id }) => <MerchantPage merchantId={id} />}</Route>
    <Route path="/merchants/:id/catalogue">{({ id }) => <Catalogue merchantId={id} />}</Route>
    <Route path="/events" component={Events} />
    <Route path="/deliveries" component={AnyDeliveries} />
    <Route path="/rejections">{() => <FailedEvents list="rejections" />}</Route>
    <Route path="/rejections/:id">{({ id }) => <FailedEventPage list="rejections" id={id} />}</Route>
    <Route path="/dead-letters">{() => <FailedEvents list="dead-letters" />}</Route>
    <Route path="/dead-letters/:id">{({ id }) => <FailedEventPage list="dead-letters" id={id} />}</Route>
    <Route path="/settings" component={Settings} />
    <Route path="/keys" component={Keys} />
    <Route path="/audit" component={Audit} />
  </>
);

export function Screens({ caller: { merchantId } }: { caller: Caller }): ReactNode {
  const [path] = usePath();
  return (
    <Router hook={usePath}>
      <CrashGuard key={path}>
        <Switch>
          {merchantId === undefined ? (
            ADMIN_ROUTES
          ) : (
            <>
              <Route path="/">{() => <MerchantPage merchantId={merchantId} />}</Route>
              <Route path="/catalogue">{() => <Catalogue merchantId={merchantId} />}</Route>
              <Route path="/events">{() => <OwnEvents merchantId={merchantId} />}</Route>
              <Route path="/deliveries">{() => <Deliveries merchantId={merchantId} />}</Route>
            </>
          )}
          <Route path="/events/:merchantId">{(params) => <EventPage {...params} />}</Route>
          <Route path="/deliveries/:merchantId/:deliveryId">{(params) => <DeliveryPage {...params} />}</Route>
          <Route path="/search" component={SearchPage} />
          <Route path="/jobs" component={Jobs} />
          <Route>
            <Page title="There is no such page" about="The address may be mistyped, or not open to your key.">
              <Anchor href={link('/')}>Go to the start</Anchor>
            </Page>
          </Route>
        </Switch>
      </CrashGuard>
    </Router>
  );
}

/** After a deployment, the files that an open tab has yet to load are gone. Reloading fetches the new ones. */
class CrashGuard extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
