// Completes the names of the tables that the last run left, and of the columns of those that a statement names.

import { acceptCompletion, autocompletion, ifNotIn } from '@codemirror/autocomplete';
import { schemaCompletionSource } from '@codemirror/lang-sql';
import { syntaxTree } from '@codemirror/language';
import { keymap } from '@codemirror/view';

/** @typedef {import('../../pkg/index.js').TableSummary} Table */

const WORD = /^[\p{L}\p{N}_$]*$/u;
/** How far from the cursor a statement is searched for tables. */
const REACH = 5000;

/** @param {() => Promise<Table[]>} listTables */
export function completion(listTables) {
  const source = ifNotIn(['String', 'LineComment', 'BlockComment', 'Number'], async (context) => complete(context, await listTables()));
  // Nothing is selected at first, so that Enter still starts a new line.
  return [autocompletion({ override: [source], selectOnOpen: false, icons: false }), keymap.of([{ key: 'Tab', run: acceptCompletion }])];
}

/**
 * @param {import('@codemirror/autocomplete').CompletionContext} context
 * @param {Table[]} tables
 */
function complete(context, tables) {
  const { state, pos } = context;
  const node = syntaxTree(state).resolveInner(pos, -1);
  const isQuoted = node.name === 'QuotedIdentifier';
  const from = isQuoted ? node.from : (context.matchBefore(/[\p{L}\p{N}_$]+/u)?.from ?? pos);
  const before = state.sliceDoc(Math.max(0, from - REACH), from);
  if (/(^|\n)\s*\\[^\n]*$/.test(before.slice(-200))) return null;
  const statement = before.slice(before.lastIndexOf(';') + 1) + state.sliceDoc(from, pos + REACH).split(';')[0];
  const names = new Set(statement.match(/"(?:[^"]|"")+"|[\p{L}\p{N}_$]+/gu)?.map(unquoted));
  const named = tables.filter(({ name }) => names.has(name));

  let options;
  if (before.endsWith('.')) {
    const qualifier = unquoted(before.slice(-200).match(/("[^"]+"|[\p{L}\p{N}_$]*)\.$/u)?.[1] ?? '');
    const inSchema = tables.filter(({ schema }) => schema === qualifier);
    if (inSchema.length === 0) return afterTable(context, named);
    options = inSchema.map(({ name, sql, kind }) => option(name, sql.replace(/^("([^"]|"")*"|\w+)\./, ''), kind));
  } else {
    if (from === pos && !context.explicit) return null;
    options = [...named.flatMap(columnsOf), ...tables.map(({ name, sql, kind, schema }) => option(name, sql, `${schema} ${kind}`))];
  }
  if (!isQuoted) return { from, options, validFor: WORD };
  const to = pos + Number(state.sliceDoc(pos, pos + 1) === '"');
  return { from, to, options: options.map((plain) => ({ ...plain, label: `"${plain.label}"` })) };
}

/**
 * The columns after a table's name or alias. CodeMirror finds the aliases, but is slow to take thousands of tables.
 * @param {import('@codemirror/autocomplete').CompletionContext} context
 * @param {Table[]} tables
 */
function afterTable(context, tables) {
  const key = (/** @type {string} */ name) => name.replaceAll('.', '\\.');
  const qualified = tables.map((table) => [`${key(table.schema)}.${key(table.name)}`, columnsOf(table)]);
  const plain = tables.map((table) => [key(table.name), columnsOf(table)]);
  return schemaCompletionSource({ schema: Object.fromEntries([...qualified, ...plain]) })(context);
}

/** @type {(label: string, apply: string, detail: string) => import('@codemirror/autocomplete').Completion} */
const option = (label, apply, detail) => ({ label, apply, detail });

/** @param {Table} table */
const columnsOf = ({ columns }) => columns.map(({ name, sql, type }) => option(name, sql, type));

/** @param {string} name */
const unquoted = (name) => (name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.toLowerCase());
