// The built page in dist/, in Chromium. `./dev test page` builds it first.

import { defineConfig } from '@playwright/test';
import { QUIET_FLAGS } from '../support/browser.js';

export default defineConfig({
  outputDir: '../../test-results',
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    actionTimeout: 30_000,
    viewport: { width: 1280, height: 720 },
    launchOptions: { executablePath: process.env.CHROMIUM, args: QUIET_FLAGS },
  },
});
