// The page's menu: the scripts in `web/lessons/` and `web/examples/`, and TPC-H as its generator writes it.

import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** The example that the page opens on, as in web/src/app/examples.rs. */
export const HOME = 'lesson-4';
const TPCH_QUERIES = 22;
const TPCH_NOTE = `-- @note Generated in the page, and kept between
--   queries. Derived from TPC-H, but these times are
--   not TPC-H results.`;

/**
 * @typedef {{ id: string, group: string, title: string, script: string }} Example
 * @typedef {typeof import('../../pkg/wasm/fanin_tpch.js')} Generator
 */

/**
 * @param {string} pkg
 * @returns {Promise<Example[]>} In the menu's order.
 */
export async function examples(pkg) {
  /** @type {Generator} */
  const generator = await import(pathToFileURL(resolve(pkg, 'wasm/fanin_tpch.js')).href);
  generator.initSync({ module: readFileSync(resolve(pkg, 'wasm/fanin_tpch_bg.wasm')) });
  const written = [...scriptsIn('lessons').map(lesson), ...scriptsIn('examples').map(example)];
  const queries = Array.from({ length: TPCH_QUERIES }, (_, index) => generator.query(index + 1) ?? '');
  return [...written, ...tpch(generator, queries, 0), ...tpch(generator, queries, 4)];
}

/**
 * @typedef {{ path: string, number: number, name: string, script: string }} ScriptFile
 * @param {string} folder Its files are named `NN-name.sql`, where the number gives their place in the menu.
 * @returns {ScriptFile[]}
 */
function scriptsIn(folder) {
  const directory = new URL(`../../web/${folder}/`, import.meta.url);
  const files = readdirSync(directory).filter((file) => file.endsWith('.sql'));
  return files.sort().map((file) => {
    const [path, [, number, name] = []] = [`web/${folder}/${file}`, file.match(/^(\d+)-(.+)\.sql$/) ?? undefined];
    if (!name) throw new Error(`${path} needs a name such as 13-joins.sql`);
    return { path, number: Number(number), name, script: readFileSync(new URL(file, directory), 'utf8') };
  });
}

/**
 * @param {ScriptFile} file
 * @param {string} name
 */
function directive({ path, script }, name) {
  const text = script.match(new RegExp(`^-- @${name} (.*)$`, 'm'))?.[1];
  if (!text) throw new Error(`${path} needs a "-- @${name}" line`);
  return text;
}

/** @param {ScriptFile} file */
function lesson(file) {
  const title = `Lesson ${file.number}: ${directive(file, 'title')}`;
  return { id: `lesson-${file.number}`, group: 'Lessons', title, script: file.script };
}

/** @param {ScriptFile} file */
function example(file) {
  return { id: file.name, group: directive(file, 'group'), title: directive(file, 'title'), script: file.script };
}

/**
 * @param {Generator} generator
 * @param {string[]} queries
 * @param {number} shards
 */
function tpch(generator, queries, shards) {
  const setup = generator
    .setupScript(0.01, shards)
    .replace(/^\\set scale/m, '-- @knob Scale factor: 0.001, 0.01, 0.05, 0.1, 0.2\n$&')
    .replace(/^\\set shards/m, '-- @knob Shards: 1, 2, 4, 8, 16\n$&');
  const protocol = '-- @knob Protocol: postgres = PostgreSQL 18, presend = 2018 patch, pipelined = fanin’s pipelined\n';
  const settings =
    '-- @knob Workers per Gather: 0, 1, 2, 4, 8\nSET max_parallel_workers_per_gather = 0;\n' +
    (shards ? `${protocol}SET fanin.protocol = postgres;\n` : '');
  return queries.map((query, index) => {
    const [heading, ...lines] = query.trim().split('\n');
    const title = `TPC-H ${heading.replace(/^-- /, '')}${shards ? ', sharded' : ''}`;
    return {
      id: `tpch-${shards ? 'sharded-' : ''}q${index + 1}`,
      group: shards ? 'TPC-H, over shards' : 'TPC-H, on local tables',
      title,
      script: `-- @title ${title}\n${TPCH_NOTE}\n\n${setup}\n-- @keep\n${settings}\n${lines.join('\n')}\n`,
    };
  });
}
