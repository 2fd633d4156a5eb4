// The built page in dist/, in Chromium, and the tests tagged @main in Firefox too. `./dev test page firefox` builds it first.

import { defineConfig } from '@playwright/test';
import { QUIET_FLAGS, QUIET_PREFERENCES } from '../support/browser.js';

export default defineConfig({
  outputDir: '../../test-results',
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1280, height: 720 },
  },
  projects: [
    { name: 'chromium', use: { launchOptions: { executablePath: process.env.CHROMIUM, args: QUIET_FLAGS } } },
    {
      name: 'firefox',
      grep: /@main/,
      // Rarely, a run here has stalled at its start, for a cause that is not known. A retry is reported as flaky.
      retries: 2,
      // This channel drives an ordinary Firefox. From 1.65, Playwright sends it a command that the ESR lacks.
      use: {
        browserName: 'firefox',
        channel: 'moz-firefox',
        launchOptions: { executablePath: process.env.FIREFOX, firefoxUserPrefs: { ...QUIET_PREFERENCES, 'dom.events.testing.asyncClipboard': true } },
      },
    },
  ],
});
