import { existsSync, utimesSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { freePortPair, runBmq } from '../support/sandbox-process.ts';
import { launchChromium, openTab } from './browser.ts';

const PAGE = 'dist/console/index.html';

it('the link that a checkout prints builds a stale console, and opens it signed in on the demo', async () => {
  if (existsSync(PAGE)) utimesSync(PAGE, 1, 1);
  const bmq = runBmq(['dev', '--demo', '--port', await freePortPair()], { BMQ_ADMIN_KEY: '' });
  onTestFinished(() => bmq.stop());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const [link, url] = await bmq.printed(/(http:\S+)\/#key=\S+/);

  const { page, complaints } = await openTab(browser, url);
  expect((await page.goto(link)).status()).toBe(503);
  await page.getByRole('link', { name: 'Diagnostics', exact: true }).click({ timeout: 180_000 });
  await page.getByRole('link', { name: 'Healthy Grocer' }).waitFor();
  expect(complaints.filter((text) => !/status of 503|favicon.ico/.test(text))).toEqual([]);
});
