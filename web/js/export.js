// Downloads a result. The page keeps only a result's first rows, so the script runs again, in a database of its own.

import { download } from './download.js';
import { packageUrl } from './package.js';

/** Without it, Excel reads UTF-8 as the computer's own encoding. */
const BYTE_ORDER_MARK = '\ufeff';

/**
 * @typedef {object} Wanted
 * @property {'csv' | 'arrow'} format
 * @property {string} script
 * @property {number} statement The record's place.
 * @property {import('../../pkg/index.js').StatementRecord} record
 */

/**
 * @param {Wanted} wanted
 * @param {() => Promise<import('../../pkg/index.js').Fanin>} openDatabase
 * @param {AbortSignal} signal
 */
export async function downloadResult({ format, script, statement, record }, openDatabase, signal) {
  /** @type {typeof import('../../pkg/files.js')} */
  const { toArrow, toCsv } = await import(packageUrl('files.js'));
  const { columns } = record;
  const saveCsv = (/** @type {BlobPart[]} */ parts) => download('fanin-result.csv', 'text/csv', new Blob([BYTE_ORDER_MARK, ...parts]));
  if (format === 'csv' && record.rows.length === record.row_count) return saveCsv([toCsv(record)]);

  const database = await openDatabase();
  try {
    if (format === 'arrow') {
      const stream = await toArrow(upToItsEnd(database.stream(script, { statement, signal, foldIncludes: true }), statement));
      return download('fanin-result.arrows', stream.type, stream);
    }
    const parts = [new Blob([toCsv({ columns, rows: [] })])];
    for await (const rows of upToItsEnd(database.streamRows(script, { statement, signal, foldIncludes: true }), statement)) {
      parts.push(new Blob([toCsv({ columns, rows }, { header: false })]));
    }
    saveCsv(parts);
  } finally {
    await database.close();
  }
}

/**
 * A statement's chunks, even if a later statement fails.
 * @template T
 * @param {AsyncIterable<T>} chunks
 * @param {number} statement
 */
async function* upToItsEnd(chunks, statement) {
  try {
    yield* chunks;
  } catch (/** @type {any} */ error) {
    if (!(error.records?.length > statement)) throw error;
  }
}
