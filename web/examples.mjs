// The page's menu: the scripts in `examples/`, and TPC-H as the command prints it.

import { readdirSync, readFileSync } from 'node:fs';

const DIRECTORY = new URL('examples/', import.meta.url);
const TPCH_QUERIES = 22;
const TPCH_NOTE = `-- @note Generated in the page, and kept between
--   queries. Derived from TPC-H, but these times are
--   not TPC-H results.`;

/**
 * @typedef {{ id: string, group: string, title: string, script: string }} Example
 * @typedef {(...args: string[]) => string} Command Runs the native command, and returns its output.
 */

/**
 * @param {Command} fanin
 * @returns {Example[]} In the menu's order.
 */
export function examples(fanin) {
  const written = readdirSync(DIRECTORY).sort().map(fromFile);
  const queries = Array.from({ length: TPCH_QUERIES }, (_, index) => fanin('tpch', '--query', `${index + 1}`));
  return [...written, ...tpch(fanin, queries, 0), ...tpch(fanin, queries, 4)];
}

/** @param {string} file Named `NN-id.sql`, where the number gives its place in the menu. */
function fromFile(file) {
  const script = readFileSync(new URL(file, DIRECTORY), 'utf8');
  /** @param {string} name */
  const directive = (name) => script.match(new RegExp(`^-- @${name} (.*)$`, 'm'))?.[1];
  const [title, group] = [directive('title'), directive('group')];
  if (!title || !group) throw new Error(`web/examples/${file} needs a "-- @title" and a "-- @group" line`);
  return { id: file.replace(/^\d+-|\.sql$/g, ''), group, title, script };
}

/**
 * @param {Command} fanin
 * @param {string[]} queries
 * @param {number} shards
 */
function tpch(fanin, queries, shards) {
  const setup = fanin('tpch', '--scale', '0.01', '--shards', `${shards}`)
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
