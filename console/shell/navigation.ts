import {
  IconActivityHeartbeat,
  IconBell,
  IconBolt,
  IconBook,
  IconBuildingStore,
  IconFileX,
  IconHistory,
  IconKey,
  IconLayoutDashboard,
  IconMailOff,
  IconPlug,
  IconProgressCheck,
  IconSend,
  IconSettings,
  IconTransform,
  type TablerIcon,
} from '@tabler/icons-react';
import type { Caller } from '../../shared/api/keys.ts';

interface Destination {
  /** Of the group that starts here. */
  readonly heading?: string;
  readonly to: string;
  readonly label: string;
  readonly icon: TablerIcon;
}

const EVENTS = { to: '/events', label: 'Events', icon: IconBolt };
const DELIVERIES = { to: '/deliveries', label: 'Deliveries', icon: IconSend };

const FOR_ADMINS: Destination[] = [
  { to: '/', label: 'Overview', icon: IconLayoutDashboard },
  { to: '/diagnostics', label: 'Diagnostics', icon: IconActivityHeartbeat },
  { to: '/alerts', label: 'Alerts', icon: IconBell },
  { heading: 'Configure', to: '/types', label: 'Message types', icon: IconTransform },
  { to: '/merchants', label: 'Merchants', icon: IconBuildingStore },
  { heading: 'Messages', ...EVENTS },
  DELIVERIES,
  { to: '/rejections', label: 'Rejections', icon: IconFileX },
  { to: '/dead-letters', label: 'Dead letters', icon: IconMailOff },
  { to: '/jobs', label: 'Bulk jobs', icon: IconProgressCheck },
  { heading: 'Administer', to: '/settings', label: 'Settings', icon: IconSettings },
  { to: '/keys', label: 'Keys', icon: IconKey },
  { to: '/audit', label: 'Audit log', icon: IconHistory },
];

const FOR_MERCHANTS: Destination[] = [
  { to: '/', label: 'Endpoints', icon: IconPlug },
  { to: '/catalogue', label: 'Catalogue', icon: IconBook },
  EVENTS,
  DELIVERIES,
  { to: '/jobs', label: 'Recoveries', icon: IconProgressCheck },
];

export const navigationFor = ({ role }: Caller): Destination[] => (role === 'admin' ? FOR_ADMINS : FOR_MERCHANTS);

export function sectionOf(path: string, caller: Caller): string | undefined {
  const first = path === '/new-type' ? '/types' : `/${path.split('/')[1]}`;
  return navigationFor(caller).find(({ to }) => to === first)?.to;
}
