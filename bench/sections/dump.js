// A large dump, loaded by the command and by psql.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { startCluster } from '../../tools/demo/cluster.js';
import { FANIN } from '../../tests/support/browser.js';
import { median, table, target, times } from '../report.js';

const MEGABYTES = Number(process.env.DUMP_MEGABYTES ?? 200);
/** About this many orders make a megabyte, with their customers and items. */
const ORDERS_PER_MEGABYTE = 3800;
const RUNS = 3;

const CHECK = `SELECT count(*), sum(i.price * i.quantity), max(o.placed_at), count(DISTINCT c.email)
  FROM public.items i JOIN public.orders o ON o.id = i.order_id JOIN public.customers c ON c.id = o.customer_id`;

/** @param {number} orders */
function tables(orders) {
  const customers = Math.ceil(orders / 5);
  const scatter = (/** @type {number} */ n, /** @type {number} */ range) => (Math.imul(n, 0x9e3779b1) >>> 0) % range;
  const moment = (/** @type {number} */ n) => new Date(1.6e12 + n * 97_123).toISOString().replace('T', ' ').slice(0, -1);
  const money = (/** @type {number} */ n) => (scatter(n, 100_000) / 100).toFixed(2);
  /** @type {{ name: string, columns: string[], rows: number, row: (n: number) => unknown[] }[]} */
  const all = [
    {
      name: 'customers',
      columns: ['id integer NOT NULL', 'name character varying(80) NOT NULL', 'email text NOT NULL', 'born date', 'active boolean DEFAULT true NOT NULL'],
      rows: customers,
      row: (n) => [n, `Zoë Customer ${n}`, `user${n}@example.org`, n % 7 ? moment(-scatter(n, 1e7)).slice(0, 10) : '\\N', n % 9 ? 't' : 'f'],
    },
    {
      name: 'items',
      columns: ['id bigint NOT NULL', 'order_id bigint NOT NULL', 'product text NOT NULL', 'quantity smallint', 'price numeric(10,2)', 'weight double precision'],
      rows: 3 * orders,
      row: (n) => [n, Math.ceil(n / 3), `Product number ${scatter(n, 5000)}`, 1 + (n % 9), money(n), scatter(n, 9973) / 64],
    },
    {
      name: 'orders',
      columns: ['id bigint NOT NULL', 'customer_id integer NOT NULL', 'placed_at timestamp with time zone NOT NULL', 'status text', 'total numeric(12,2)', 'note text'],
      rows: orders,
      row: (n) => [n, 1 + scatter(n, customers), `${moment(n)}+00`, ['new', 'paid', 'shipped'][n % 3], money(n), n % 4 ? `Leave it at door ${n}.\\nRing twice, and then wait.` : '\\N'],
    },
  ];
  return all;
}

/**
 * In pg_dump's order: tables, their rows, and then keys, indexes and foreign keys.
 * @param {number} orders
 */
function* dump(orders) {
  const all = tables(orders);
  yield `--\n-- PostgreSQL database dump\n--\n\nSET client_encoding = 'UTF8';\nSELECT pg_catalog.set_config('search_path', '', false);\n`;
  for (const { name, columns } of all) {
    yield `\nCREATE TABLE public.${name} (\n    ${columns.join(',\n    ')}\n);\n\nALTER TABLE public.${name} OWNER TO postgres;\n`;
  }
  for (const { name, columns, rows, row } of all) {
    yield `\nCOPY public.${name} (${columns.map((column) => column.split(' ')[0]).join(', ')}) FROM stdin;\n`;
    for (let done = 0; done < rows; done += 10_000) {
      yield Array.from({ length: Math.min(10_000, rows - done) }, (_, at) => `${row(done + at + 1).join('\t')}\n`).join('');
    }
    yield '\\.\n';
  }
  const constrain = (/** @type {string} */ name, /** @type {string} */ rest) => `\nALTER TABLE ONLY public.${name}\n    ADD CONSTRAINT ${name}_${rest};\n`;
  for (const { name } of all) yield constrain(name, 'pkey PRIMARY KEY (id)');
  yield '\nCREATE UNIQUE INDEX customers_email_idx ON public.customers USING btree (email);\n';
  for (const [name, column, parent] of [['items', 'order_id', 'orders'], ['orders', 'customer_id', 'customers']]) {
    yield `\nCREATE INDEX ${name}_${column}_idx ON public.${name} USING btree (${column});\n`;
    yield constrain(name, `${column}_fkey FOREIGN KEY (${column}) REFERENCES public.${parent}(id)`);
  }
}

/** @param {() => unknown} work */
function timed(work) {
  const began = performance.now();
  work();
  return performance.now() - began;
}

export async function loadDump() {
  if (!process.env.FANIN_POSTGRES_BIN) return console.log('Skipped: this needs PostgreSQL.');
  const [cluster, directory] = [await startCluster(), mkdtempSync(path.join(os.tmpdir(), 'fanin-dump-'))];
  try {
    const file = path.join(directory, 'dump.sql');
    await writeFile(file, dump(Math.ceil(MEGABYTES * ORDERS_PER_MEGABYTE)));
    const fanin = (/** @type {string} */ script, input = '') =>
      execFileSync(FANIN, ['run', '--format', 'csv', script], { input, cwd: directory, encoding: 'utf8', stdio: 'pipe' });
    const [ours, theirs] = /** @type {number[][]} */ ([[], []]);
    for (let run = 0; run < RUNS; run++) {
      cluster.psql('postgres', "SET client_min_messages = warning; DROP DATABASE IF EXISTS loaded; CREATE DATABASE loaded; ALTER DATABASE loaded SET timezone = 'UTC'; CHECKPOINT");
      ours.push(timed(() => fanin(file)));
      theirs.push(timed(() => cluster.psql('loaded', '', '-f', file)));
    }
    const [answer, expected] = [fanin('-', `\\i dump.sql\n${CHECK}`).trim().split('\n').at(-1), cluster.psql('loaded', CHECK, '-F', ',').trim()];
    if (answer !== expected) throw new Error(`fanin's rows give ${answer}, and PostgreSQL's ${expected}`);
    const size = `${(statSync(file).size / 1e6).toFixed(0)} MB`;
    table(['Dump', 'fanin run', 'psql -f, without fsync'], [[size, median(ours), median(theirs)]]);
    target('no slower than psql', times(median(ours) / median(theirs)), median(ours) <= median(theirs));
  } finally {
    cluster.close();
    rmSync(directory, { recursive: true });
  }
}
