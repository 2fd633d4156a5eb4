// PostgreSQL's own regression cases, which are kept beside the checkout. The floors only rise, and the ceilings only fall.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { PKG, ROOT } from '../support/browser.js';

/** The least share of each kind of case, in percent, that must have PostgreSQL's outcome. */
const FLOORS = { statement: 99.5, query: 97, error: 98.5, plan: 80 };
/** The most cases that may have each verdict. */
const CEILINGS = { wrong: 5, crashed: 0 };

const SCORE = path.join(ROOT, '../shared/regress/score.mjs');

test("PostgreSQL's regression cases", { skip: !existsSync(SCORE) && `${SCORE} is not there` }, (t) => {
  const directory = mkdtempSync(path.join(os.tmpdir(), 'fanin-regress-'));
  t.after(() => rmSync(directory, { recursive: true }));
  const report = path.join(directory, 'report.jsonl');
  // It scores the pkg/ of the directory that it runs in.
  t.diagnostic(execFileSync(process.execPath, [SCORE, '--report', report], { cwd: path.dirname(PKG), encoding: 'utf8' }));
  const cases = readFileSync(report, 'utf8').trim().split('\n').map((line) => JSON.parse(line));
  for (const [kind, floor] of Object.entries(FLOORS)) {
    const all = cases.filter((result) => result.kind === kind);
    const share = (100 * all.filter(({ verdict }) => verdict === 'same').length) / all.length;
    assert.ok(share >= floor, `${kind}: ${share.toFixed(1)}% are the same, and the floor is ${floor}%`);
  }
  for (const [verdict, ceiling] of Object.entries(CEILINGS)) {
    const found = cases.filter((result) => result.verdict === verdict);
    const examples = found.slice(0, 20).map(({ name, wanted }) => `\n${name}: ${wanted.sql}`);
    assert.ok(found.length <= ceiling, `${found.length} cases are ${verdict}, and the ceiling is ${ceiling}${examples.join('')}`);
  }
});
