// Empty projects outside the checkout, and what `./dev package` made for them.

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after } from 'node:test';
import { ROOT } from '../support/browser.js';

const PACKAGES = process.env.FANIN_PACKAGES ?? path.join(ROOT, 'target/packages');

export const packaged = (ending) => path.join(PACKAGES, readdirSync(PACKAGES).find((name) => name.endsWith(ending)));

/** A directory that is removed when the file's tests are over. */
export function project(files = {}) {
  const directory = mkdtempSync(path.join(os.tmpdir(), 'fanin-project-'));
  after(() => rmSync(directory, { recursive: true }));
  const write = (name, contents) => {
    mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    writeFileSync(path.join(directory, name), contents);
  };
  for (const [name, contents] of Object.entries(files)) write(name, contents);
  const run = (program, ...flags) => execFileSync(program, flags, { cwd: directory, encoding: 'utf8', timeout: 900_000 });
  return { directory, write, run };
}
