// Reads pasted PostgreSQL plans. The reader is a small wasm module of its own: it needs no database, and sends nothing anywhere.

import { loader } from './compile.js';

/**
 * @typedef {{ fetchSize?: number, connections?: number }} Known What a plan does not say, if you know it.
 *
 * @typedef {{ kind: 'not-understood' | 'cut-off' | 'ambiguous', line: number, message: string }} Problem
 *
 * @typedef {object} Stretch A part of the elapsed time. The plan allows anything from `least_ms` to `most_ms`.
 * @property {string} label
 * @property {'working' | 'waiting' | 'outside'} activity
 * @property {number} least_ms
 * @property {number} most_ms
 * @property {string} note
 * @property {number[]} nodes
 *
 * @typedef {{ cause: string, title: string, evidence: string, check: string, sql: string, nodes: number[] }} Hypothesis
 *
 * @typedef {{ id: number, node_type: string, title: string, children: PastedNode[] }} PastedNode
 *
 * @typedef {object} PastedPlan All of its times are inferred.
 * @property {number} line Where it starts in the text.
 * @property {string} text In EXPLAIN's text format.
 * @property {{ root: PastedNode, planning_ms: number | null, execution_ms: number | null }} plan As a record has it.
 * @property {string} headline
 * @property {number | null} total_ms
 * @property {Stretch[]} stretches
 * @property {Hypothesis[]} hypotheses
 *
 * @typedef {{ plans: PastedPlan[], problems: Problem[], surroundings: { line: number, text: string }[] }} Paste
 *
 * @typedef {{ script: string, guesses: string[], fetch_size: number | null, connections: number | null }} PlanScenario
 *
 * @typedef {{ text: string, revealed: { names: string[], constants: string[], has_query: boolean } }} MaskedPlan
 */

const load = loader(() => import('./wasm/fanin_paste.js'), new URL('./wasm/fanin_paste_bg.wasm', import.meta.url));

/**
 * @param {unknown} text
 * @param {{ [name: string]: number | undefined }} counts
 * @param {(reader: typeof import('./wasm/fanin_paste.js'), text: string) => any} call
 */
async function ask(text, counts, call) {
  if (typeof text !== 'string') throw new TypeError('the plan must be a string');
  for (const [name, count] of Object.entries(counts)) {
    const least = name === 'index' ? 0 : 1;
    if (count !== undefined && !(Number.isInteger(count) && count >= least && count < 2 ** 31)) {
      throw new RangeError(`${name} must be a whole number from ${least}`);
    }
  }
  const { Ok, Err } = call(await load(), text);
  if (Err) throw Object.assign(new Error(Err.message), { line: Err.line ?? null });
  return Ok;
}

/**
 * Reads every plan in a text. Rejects, with a `line` where there is one, if it holds none.
 * @param {string} text
 * @param {Known} [known]
 * @returns {Promise<Paste>}
 */
export function readPlans(text, { fetchSize, connections } = {}) {
  return ask(text, { fetchSize, connections }, (reader, text) => reader.read_plans(text, fetchSize, connections));
}

/**
 * The plans as `EXPLAIN (FORMAT JSON)` prints them. It is a string, because a query identifier does not fit a number.
 * @param {string} text
 * @returns {Promise<string>}
 */
export function plansAsJson(text) {
  return ask(text, {}, (reader, text) => reader.plans_as_json(text));
}

/**
 * A script that behaves like one of the plans.
 * @param {string} text
 * @param {Known & { index?: number }} [options]
 * @returns {Promise<PlanScenario>}
 */
export function scenarioFromPlan(text, { index = 0, fetchSize, connections } = {}) {
  return ask(text, { index, fetchSize, connections }, (reader, text) =>
    reader.scenario_like(text, index, fetchSize, connections),
  );
}

/**
 * One of the plans without its names, constants and query, and what those were.
 * @param {string} text
 * @param {{ index?: number }} [options]
 * @returns {Promise<MaskedPlan>}
 */
export function maskPlan(text, { index = 0 } = {}) {
  return ask(text, { index }, (reader, text) => reader.mask_plan(text, index));
}
