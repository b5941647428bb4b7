import type { Route } from './http/route.ts';
import { alertRoutes } from './routes/alerts.ts';
import { auditRoutes } from './routes/audit.ts';
import { broadcastRoutes } from './routes/broadcasts.ts';
import { cancelRoutes } from './routes/cancel.ts';
import { degradationRoutes } from './routes/degradation.ts';
import { deliveryRoutes } from './routes/deliveries.ts';
import { diagnosticsRoutes } from './routes/diagnostics.ts';
import { doctorRoutes } from './routes/doctor.ts';
import { dryRunRoutes } from './routes/dry-run.ts';
import { endpointTestRoutes } from './routes/endpoint-test.ts';
import { endpointRoutes } from './routes/endpoints.ts';
import { eventRoutes } from './routes/events.ts';
import { failedEventRoutes } from './routes/failed-events.ts';
import { jobRoutes } from './routes/jobs.ts';
import { keyRoutes } from './routes/keys.ts';
import { merchantRoutes } from './routes/merchants.ts';
import { messageTypeRoutes } from './routes/message-types.ts';
import { muteRoutes } from './routes/mute.ts';
import { pauseRoutes } from './routes/pauses.ts';
import { pollingRoutes } from './routes/polling.ts';
import { previewRoutes } from './routes/preview.ts';
import { publishingRoutes } from './routes/publishing.ts';
import { rolloutRoutes } from './routes/rollouts.ts';
import { serviceRoutes } from './routes/service.ts';
import { settingsRoutes } from './routes/settings.ts';
import type { Services } from './services.ts';

export const ROUTE_FILES: readonly ((services: Services) => Route[])[] = [
  publishingRoutes,
  cancelRoutes,
  broadcastRoutes,
  eventRoutes,
  messageTypeRoutes,
  rolloutRoutes,
  previewRoutes,
  merchantRoutes,
  endpointRoutes,
  endpointTestRoutes,
  pollingRoutes,
  deliveryRoutes,
  pauseRoutes,
  muteRoutes,
  degradationRoutes,
  jobRoutes,
  failedEventRoutes,
  diagnosticsRoutes,
  alertRoutes,
  dryRunRoutes,
  doctorRoutes,
  settingsRoutes,
  keyRoutes,
  auditRoutes,
  serviceRoutes,
];
