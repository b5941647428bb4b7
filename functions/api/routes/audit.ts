import { AUDIT_RETENTION_DAYS, auditEntrySchema, auditFilterShape } from '../../../shared/api/audit.ts';
import { listRoute } from '../http/list-route.ts';
import { ADMIN, type Route } from '../http/route.ts';
import type { Services } from '../services.ts';

export function auditRoutes({ audit }: Services): Route[] {
  return [
    listRoute({
      id: 'listAudit',
      path: '/v1/audit',
      summary: `Lists who changed what in the last ${AUDIT_RETENTION_DAYS} days, newest first`,
      roles: ADMIN,
      filter: auditFilterShape,
      item: auditEntrySchema,
      cursorAfter: ({ id }) => id,
      list: ({ query }) => audit.list(query),
    }),
  ];
}
