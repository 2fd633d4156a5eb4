// The page's scripts: the course in the order of `web/course.json`, `web/examples/`, and TPC-H as its generator writes it.

import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** The example that the page opens on, as in web/src/app/examples.rs. */
export const HOME = 'lesson-4';
/** The menu always offers these groups. The contents page has the other examples. */
const LISTED = ['The published experiments', 'Yours'];
const TPCH_QUERIES = 22;
const TPCH_NOTE = `-- @note Generated in the page, and kept between
--   queries. Derived from TPC-H, but these times are
--   not TPC-H results.`;

/**
 * @typedef {{ id: string, group: string, title: string, script: string, is_listed: boolean }} Example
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
  const written = [...course(), ...scriptsIn('examples').map(example)];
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

/** @returns {Example[]} */
function course() {
  /** @type {{ chapter: string, lessons: number[], challenges: number[] }[]} */
  const chapters = JSON.parse(readFileSync(new URL('../../web/course.json', import.meta.url), 'utf8'));
  const files = { lesson: scriptsIn('lessons'), challenge: scriptsIn('challenges') };
  /** @type {(group: string, kind: 'lesson' | 'challenge', number: number) => Example} */
  const entry = (group, kind, number) => {
    const file = files[kind].find((file) => file.number === number);
    if (!file) throw new Error(`web/course.json names ${kind} ${number}, which has no file`);
    // Students get no solution.
    const [script] = file.script.split(/\n(?=-- @solution\b)/);
    return { id: `${kind}-${number}`, group, title: directive(file, 'title'), script, is_listed: false };
  };
  return chapters.flatMap(({ chapter, lessons, challenges }) => [
    ...lessons.map((number) => entry(chapter, 'lesson', number)),
    ...challenges.map((number) => entry(chapter, 'challenge', number)),
  ]);
}

/** @param {ScriptFile} file */
function example(file) {
  const group = directive(file, 'group');
  return { id: file.name, group, title: directive(file, 'title'), script: file.script, is_listed: LISTED.includes(group) };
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
      is_listed: false,
      script: `-- @title ${title}\n${TPCH_NOTE}\n\n${setup}\n-- @keep\n${settings}\n${lines.join('\n')}\n`,
    };
  });
}
