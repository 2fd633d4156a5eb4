// How long it takes to mark a class's homework.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { table, target } from '../report.js';
import { fanin } from './clock.js';

const CHALLENGE = fileURLToPath(new URL('../../web/challenges/04-let-it-prune.sql', import.meta.url));
/** @type {[count: number, part: string][]} */
const CLASS = [
  [48, 'SELECT sum(amount) FROM orders WHERE id BETWEEN :page * 500 AND :page * 500 + 499'],
  [8, 'SELECT sum(amount) FROM orders WHERE id / 500 = :page'],
  [8, 'SELECT sum(amount) FROM orders WHERE id BETWEEN 2500 AND 2999'],
  [6, 'SELECT sum(amount FROM orders'],
  [6, 'SELECT count(*) FROM orders a, orders b, orders c WHERE a.id + b.id + c.id < 0'],
  [4, 'WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r) SELECT array_agg(repeat(n::text, 9999)) FROM r'],
];

export async function grading() {
  const directory = mkdtempSync(path.join(tmpdir(), 'fanin-grading-'));
  try {
    const parts = CLASS.flatMap(([count, part]) => Array(count).fill(part));
    const files = parts.map((_, at) => path.join(directory, `${at}.sql`));
    files.forEach((file, at) => writeFileSync(file, parts[at]));
    const start = performance.now();
    /** @type {{ reason: string }[]} */
    const rows = JSON.parse(fanin(['grade', '--format', 'json', CHALLENGE, ...files], ''));
    const [seconds, reasons] = [(performance.now() - start) / 1000, rows.map(({ reason }) => reason)];
    table(['Reason', 'Submissions'], [...new Set(reasons)].map((reason) => [reason, `${reasons.filter((it) => it === reason).length}`]));
    target(`${rows.length} submissions in under a minute`, `${seconds.toFixed(1)} s`, seconds < 60);
  } finally {
    rmSync(directory, { recursive: true });
  }
}
