// Users' files on their way in, and results on their way out. None of this needs a database.

import { CANCELLED } from './connection.js';
import { Importer } from './importer.js';

/**
 * @typedef {{ [option: string]: string | number | boolean }} ImportOptions COPY's, such as `{ date_order: 'dmy' }`.
 * @typedef {{ name: string, type: string }} Column
 * @typedef {{ signal?: AbortSignal, onProgress?: (progress: import('./importer.js').RowProgress) => void }} Controls
 *
 * @typedef {object} FileReport
 * @property {string} format In words, such as "UTF-8 text with semicolons".
 * @property {Column[]} columns
 * @property {number} row_count
 * @property {(string | null)[][]} rows The first hundred.
 * @property {(string | null)[][]} last_rows The last five.
 * @property {string[]} notices All that was skipped, assumed or converted.
 * @property {string} key A column that would spread the rows evenly over shards.
 */

const FORMULA = /^\s*"*[=+\-@＝＋－＠]/;

/** Why a file was not read. */
export class FileError extends Error {
  name = 'FileError';

  /** @param {import('./importer.js').Refusal} refusal */
  constructor({ message, sqlstate, hint, choices = [] }) {
    super(message);
    this.sqlstate = sqlstate;
    this.hint = hint ?? undefined;
    /** The options that would settle it, if the file is ambiguous. */
    this.choices = choices;
  }
}

/**
 * Checks every row of a CSV, TSV or Parquet file, and tells what `COPY ... (FORMAT auto)` would make of it.
 * @param {BlobPart} contents
 * @param {Controls & { options?: ImportOptions }} [settings]
 * @returns {Promise<FileReport>}
 */
export function inspectFile(contents, { options = {}, ...controls } = {}) {
  return perform({ type: 'inspect', file: new Blob([contents]), given: pairs(options) }, controls);
}

/**
 * Writes the script that loads an inspected file, locally or over shards.
 * @param {FileReport} report
 * @param {{ file: string, table: string, options?: ImportOptions, shards?: number, key?: string }} plan
 * @returns {Promise<string>}
 */
export function importScript({ columns, row_count, key: even }, { file, table, options = {}, shards = 0, key = even }) {
  return perform({ type: 'script', given: { file, table, columns, row_count, options: pairs(options), shards, key } });
}

/**
 * The text of a script file in UTF-8, UTF-16 or Windows-1252, with any line ends.
 * @param {BlobPart} contents
 * @returns {Promise<string>}
 */
export function readText(contents) {
  return perform({ type: 'text', file: new Blob([contents]) });
}

/** @param {ImportOptions} options */
function pairs(options) {
  return Object.entries(options).map(([name, value]) => [name, String(value)]);
}

/**
 * @param {object} job
 * @param {Controls} [controls]
 */
async function perform(job, { signal, onProgress } = {}) {
  if (signal?.aborted) throw new FileError(CANCELLED);
  const importer = new Importer(onProgress);
  const cancel = () => importer.close(CANCELLED);
  signal?.addEventListener('abort', cancel);
  const { value, refusal } = await importer.ask(job);
  signal?.removeEventListener('abort', cancel);
  importer.close();
  if (refusal) throw new FileError(refusal);
  return value;
}

/**
 * Rows as CSV that is safe to open in a spreadsheet: text that it would take for a formula gets an apostrophe in front.
 * @param {{ columns: Column[], rows: (string | null)[][] }} result
 */
export function toCsv({ columns, rows }, { header = true } = {}) {
  const isText = columns.map(({ type }) => !/^(smallint|integer|bigint|numeric|real|double)/.test(type));
  const lines = rows.map((row) => row.map((value, at) => field(value, isText[at])));
  if (header) lines.unshift(columns.map(({ name }) => field(name, true)));
  return lines.map((line) => `${line.join(',')}\r\n`).join('');
}

/**
 * @param {string | null} value
 * @param {boolean} isText
 */
function field(value, isText) {
  if (value === null || !isText) return value ?? '';
  // Excel set up for semicolons starts a cell after each, and after a line end, whatever the quotes say.
  const inner = value.replace(/(?<=[;\t\r\n])[^;\t\r\n]+/g, (part) => (FORMULA.test(part) && reachesOut(part) ? `'${part}` : part));
  const guarded = FORMULA.test(inner) ? `'${inner}` : inner;
  return /^$|^\s|\s$|[",;\t\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

/**
 * Whether a formula would start a program, as `cmd|' /C calc'!A0` does, or use the network.
 * @param {string} formula
 */
function reachesOut(formula) {
  // Excel translates HYPERLINK and WEBSERVICE, and most languages keep these stems.
  return /^[^|]*\|[^!]*!\S/.test(formula) || /([iy]per|web|\bimag|\bimport)\p{L}{0,12}\(|\b(DDE|RTD|CALL)\(|\p{L}\("+\w+:\/\//iu.test(formula);
}

/**
 * Joins the chunks that `stream` gives for one query into one Arrow IPC stream, which has its schema only once.
 * @param {AsyncIterable<Uint8Array>} chunks
 */
export async function toArrow(chunks) {
  const parts = [];
  for await (const chunk of chunks) {
    const schemaBytes = 8 + new DataView(chunk.buffer, chunk.byteOffset).getUint32(4, true);
    parts.push(new Blob([/** @type {Uint8Array<ArrayBuffer>} */ (chunk).subarray(parts.length ? schemaBytes : 0)]));
  }
  const end = Uint8Array.of(0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0);
  return new Blob([...parts, end], { type: 'application/vnd.apache.arrow.stream' });
}
