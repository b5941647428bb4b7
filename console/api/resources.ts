import type { Alerting, AlertView } from '../../shared/api/alerts.ts';
import type { AuditEntry } from '../../shared/api/audit.ts';
import type { DeliveryDetail, DeliveryView, Waiting } from '../../shared/api/deliveries.ts';
import type { Diagnostics, LaneView, Timeseries } from '../../shared/api/diagnostics.ts';
import type { EndpointView } from '../../shared/api/endpoints.ts';
import type { EventDetail, EventPage } from '../../shared/api/events.ts';
import type { FailedEventDetail, FailedEventView } from '../../shared/api/failed-events.ts';
import type { JobView } from '../../shared/api/jobs.ts';
import type { Caller, KeyView } from '../../shared/api/keys.ts';
import { type List, MAX_PAGE_SIZE } from '../../shared/api/lists.ts';
import type { Degraded, ListedMerchant, MerchantView } from '../../shared/api/merchants.ts';
import type { MessageTypeView, RolloutDetail, TypeSummary, TypeVersionView } from '../../shared/api/message-types.ts';
import type { SettingsView } from '../../shared/api/settings.ts';

export type Query = Readonly<Record<string, string | number | undefined>>;
export type FailedEventList = 'rejections' | 'dead-letters';

/** An address in the API. `reply` is never set; it carries the type of what a GET gives. */
export interface Resource<Reply> {
  readonly path: string;
  readonly query?: Query | undefined;
  readonly reply?: Reply;
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

function at<Reply>(segments: string[], query?: Query): Resource<Reply> {
  return { path: ['v1', ...segments.map(encodeURIComponent)].join('/'), query };
}

export const api = {
  me: at<Caller>(['me']),
  settings: at<SettingsView>(['settings']),
  keys: (query?: Query) => at<List<KeyView>>(['keys'], query),
  audit: (query: Query) => at<List<AuditEntry>>(['audit'], query),

  timeseries: (query: Query) => at<Timeseries>(['timeseries'], query),
  diagnostics: (query: Query) => at<Diagnostics>(['diagnostics'], query),
  lanes: at<List<LaneView>>(['lanes']),
  degraded: at<List<Degraded>>(['degraded']),
  alerts: (query?: Query) => at<List<AlertView>>(['alerts'], query),
  alert: (id: string) => at<AlertView>(['alerts', id]),
  alerting: at<Alerting>(['alerting']),

  types: at<List<MessageTypeView>>(['message-types'], { limit: MAX_PAGE_SIZE }),
  type: (name: string, query?: Query) => at<MessageTypeView>(['message-types', name], query),
  rollout: (name: string) => at<RolloutDetail>(['message-types', name, 'rollout']),
  versions: (name: string, query?: Query) => at<List<TypeVersionView>>(['message-types', name, 'versions'], query),

  merchants: (query: Query) => at<List<ListedMerchant>>(['merchants'], query),
  merchant: (id: string) => at<MerchantView>(['merchants', id]),
  typesOpenTo: (id: string) => at<List<TypeSummary>>(['merchants', id, 'message-types'], { limit: MAX_PAGE_SIZE }),
  endpoints: (id: string) => at<List<EndpointView>>(['merchants', id, 'endpoints']),
  endpoint: (id: string, endpointId: string) => at<EndpointView>(['merchants', id, 'endpoints', endpointId]),
  deliveries: (id: string, query: Query) => at<List<DeliveryView>>(['merchants', id, 'deliveries'], query),
  delivery: (id: string, deliveryId: string) => at<DeliveryDetail>(['merchants', id, 'deliveries', deliveryId]),
  waiting: (query: Query) => at<Waiting>(['waiting'], query),

  events: (query?: Query) => at<EventPage>(['events'], query),
  event: (merchantId: string, id: string, query?: Query) =>
    at<EventDetail>(['merchants', merchantId, 'events', id], query),
  failedEvents: (list: FailedEventList, query: Query) => at<List<FailedEventView>>([list], query),
  failedEvent: (list: FailedEventList, id: string) => at<FailedEventDetail>([list, id]),
  broadcasts: at<never>(['broadcasts']),
  jobs: at<List<JobView>>(['jobs']),
  job: (id: string) => at<JobView>(['jobs', id]),
};
