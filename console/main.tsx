import './content-policy.ts';
import '@fontsource-variable/inter/wght.css';
import '@mantine/core/styles.css';
import '@mantine/charts/styles.css';
import '@mantine/notifications/styles.css';
import './styles.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { createRoot } from 'react-dom/client';
import { takeKeyFromAddress } from './api/session.ts';
import { styleNonce } from './content-policy.ts';
import { App } from './shell/app.tsx';
import { colorVariables, theme } from './theme.ts';

takeKeyFromAddress();
window.addEventListener('hashchange', takeKeyFromAddress);

createRoot(document.getElementById('root') as HTMLElement).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={colorVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => styleNonce}
  >
    <Notifications position="bottom-center" limit={2} />
    <App />
  </MantineProvider>,
);
