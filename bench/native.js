// The two engines that run outside the browser: the fanin command, and DuckDB's own build on one thread.

import { execFileSync, spawn } from 'node:child_process';
import { closeSync, openSync, rmSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { FANIN } from '../tests/support/browser.js';
import { GENERATED } from './generated.js';

/** @typedef {Pick<import('./rig.js').Database, 'run'> & { close: () => void }} NativeDatabase */

const [END, NULL] = ['end of the answer', 'a null'];

/**
 * The command at its prompt, so that it can take turns with a peer.
 * @param {string} setup
 * @returns {Promise<NativeDatabase>}
 */
export async function command(setup) {
  const child = spawn(FANIN, ['prompt'], { stdio: ['pipe', 'pipe', 'pipe'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let errors = '';
  child.stderr.on('data', (chunk) => (errors += chunk));
  /** @param {string} sql */
  async function run(sql) {
    const start = performance.now();
    const rows = [];
    child.stdin.write(`${sql}\n\\echo ${END}\n`);
    for (let line; (line = await lines.next()).value !== END; ) {
      if (line.done) throw new Error(`the command ended: ${errors}`);
      rows.push(line.value.split('|').map((value) => (value === NULL ? null : value)));
    }
    if (errors.includes('ERROR')) throw new Error(errors);
    return { ms: performance.now() - start, rows };
  }
  await run(`\\pset format unaligned\n\\pset tuples_only on\n\\pset null '${NULL}'\n${setup}`);
  return { run, close: () => child.stdin.end() };
}

/**
 * @param {string[]} statements A COPY may read one of fanin's generated tables, which the statement before it creates.
 * @param {string} scratch A directory for such a table's file.
 * @returns {Promise<NativeDatabase>}
 */
export async function nativeDuckdb(statements, scratch) {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(':memory:', { threads: '1', default_null_order: 'nulls_last_on_asc_first_on_desc' });
  const [connection, file] = [await instance.connect(), path.join(scratch, 'table.csv')];
  for (const [at, statement] of statements.entries()) {
    const table = statement.match(GENERATED)?.[1].split('/')[1];
    if (table) {
      const [input, output] = [`${statements[at - 1]}${statement} COPY ${table} TO STDOUT (FORMAT csv);`, openSync(file, 'w')];
      execFileSync(FANIN, ['run', '--format', 'csv', '-'], { input, stdio: ['pipe', output, 'inherit'] });
      closeSync(output);
    }
    await connection.run(statement.replace(GENERATED, `'${file}'`));
    rmSync(file, { force: true });
  }
  return {
    async run(sql) {
      const start = performance.now();
      const result = await connection.runAndReadAll(sql);
      const ms = performance.now() - start;
      return { ms, rows: result.getRows().map((row) => row.map((value) => (value === null ? null : String(value)))) };
    },
    close: () => (connection.closeSync(), instance.closeSync()),
  };
}
