import type { Route } from './http/route.ts';
import { deliveryRoutes } from './routes/deliveries.ts';
import { endpointTestRoutes } from './routes/endpoint-test.ts';
import { endpointRoutes } from './routes/endpoints.ts';
import { eventRoutes } from './routes/events.ts';
import { merchantRoutes } from './routes/merchants.ts';
import { messageTypeRoutes } from './routes/message-types.ts';
import { previewRoutes } from './routes/preview.ts';
import { serviceRoutes } from './routes/service.ts';
import type { Services } from './services.ts';

export const ROUTE_FILES: readonly ((services: Services) => Route[])[] = [
  eventRoutes,
  messageTypeRoutes,
  previewRoutes,
  merchantRoutes,
  endpointRoutes,
  endpointTestRoutes,
  deliveryRoutes,
  serviceRoutes,
];
