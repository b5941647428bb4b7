import { type CSSVariablesResolver, createTheme } from '@mantine/core';

export const theme = createTheme({
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  primaryColor: 'indigo',
  primaryShade: 7,
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.5rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  colors: {
    dark: [
      '#e3e5ea',
      '#c2c6d0',
      '#9aa0ae',
      '#6d7383',
      '#363a46',
      '#292c36',
      '#21242c',
      '#191b22',
      '#121319',
      '#0c0d11',
    ],
  },
  components: {
    Anchor: { defaultProps: { inherit: true } },
    CloseButton: { defaultProps: { 'aria-label': 'Close' } },
    Combobox: { defaultProps: { keepMounted: false } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ['label', 'input', 'error', 'description'] } },
    Menu: { defaultProps: { position: 'bottom-end', shadow: 'md', withInitialFocusPlaceholder: false } },
    Modal: { defaultProps: { padding: 'lg', overlayProps: { backgroundOpacity: 0.4, blur: 2 } } },
  },
});

/** The library's own greys and reds are too pale for small text. */
export const colorVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-text': '#171a22',
    '--mantine-color-dimmed': '#5d6474',
    '--mantine-color-error': '#c22525',
    '--mantine-color-anchor': '#3b5bdb',
    '--mantine-color-red-filled': '#c92a2a',
  },
  dark: {
    '--mantine-color-dimmed': '#9aa0ae',
    '--mantine-color-error': '#ff8f8f',
    '--mantine-color-anchor': '#91a7ff',
    '--mantine-color-red-filled': '#c92a2a',
  },
});
