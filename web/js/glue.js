// What the page's Rust cannot do for itself: import modules on demand. `src/app/glue.rs` declares these functions.

import { giveFiles } from './data.js';
import { download } from './download.js';
import { packageUrl } from './package.js';
import { startStandIn } from './stand-in.js';
import { serverWithToken, takeToken } from './token.js';

export { download };
export { callPackage } from './package.js';
export { embeddedJson, exampleScript, fetchDeferred, hasScripts, loadScripts } from './site.js';
export * from './data.js';
export * from './layout.js';
export * from './share.js';

/** Enough to page through. A record's `row_count` counts the rest. */
const MAX_ROWS = 1000;

/** @type {import('../../pkg/index.js').Fanin | undefined} */
let database;
/** @type {Promise<string | null> | undefined} */
let server;
/** @type {import('../../pkg/index.js').OpenOptions} */
let lastOptions = { allowedOrigins: [location.origin] };
let scriptsRunning = 0;
/** @type {Promise<import('../../pkg/index.js').TableSummary[]> | undefined} Those that the last script left. */
let tables;
/** @type {Promise<boolean> | undefined} */
let isStorageLasting;

// Before the page's own reading of the address, and its own listener.
takeToken();
addEventListener('popstate', takeToken);

/**
 * Gives the following scripts an empty database. The first call downloads the engine.
 * @param {boolean} virtualClock
 * @param {string[]} allowedUrls
 */
export async function startSession(virtualClock, allowedUrls, seed = 0) {
  const origins = allowedUrls.filter((url) => URL.canParse(url)).map((url) => new URL(url.replace(/^ws/i, 'http')).origin);
  /** @type {import('../../pkg/index.js').OpenOptions} */
  const options = { clock: virtualClock ? 'virtual' : 'real', seed, allowedOrigins: [location.origin, ...origins] };
  options.server = serverWithToken();
  lastOptions = options;
  // A measured script may need the service worker.
  if (!virtualClock) await findServer();
  if (database) return database.reset(options);
  /** @type {typeof import('../../pkg/index.js')} */
  const { Fanin } = await import(packageUrl('index.js'));
  database = await Fanin.open(options);
}

/**
 * @param {string} sql
 * @param {AbortSignal} signal
 * @param {(progress: object) => void} onProgress
 */
export async function runScript(sql, signal, onProgress) {
  if (database) await giveFiles(database, sql);
  tables = undefined;
  scriptsRunning++;
  try {
    return await database?.run(sql, { signal, onProgress, maxRows: MAX_ROWS, foldIncludes: true });
  } finally {
    scriptsRunning--;
  }
}

/** @param {boolean} takesCheckpoint */
export async function restore(takesCheckpoint) {
  if (takesCheckpoint) await database?.checkpoint();
  return database?.restore();
}

export async function listTables() {
  return (tables ??= database?.tables().catch(() => [])) ?? [];
}

export async function listServers() {
  return database?.servers().catch(() => []) ?? [];
}

export async function dismissWorkers() {
  await database?.dismissWorkers();
}

/** @param {import('../../pkg/index.js').StatementRecord} record */
export function hadWorkers({ trace }) {
  return Boolean(trace?.lanes.some((/** @type {{ kind: string }} */ lane) => lane.kind === 'worker'));
}

/** Asks once, as Firefox puts the question to the user. A page on plain HTTP cannot ask. */
export async function askForLastingStorage() {
  return (isStorageLasting ??= navigator.storage?.persist().catch(() => false));
}

/**
 * Downloads a script that has run, in a form for real PostgreSQL.
 * @param {string} script
 * @param {import('../../pkg/index.js').StatementRecord[]} records
 * @returns {Promise<string[]>} What could not be carried over.
 */
export async function downloadForPsql(script, records) {
  // The first picture was made without the engine.
  if (!database) await startSession(true, []);
  if (!database) return [];
  const exported = await database.export(script, records);
  download('fanin-scenario.sql', 'application/sql', exported.script);
  return exported.omissions;
}

/**
 * Downloads the whole result of a statement of the last run.
 * @param {'csv' | 'arrow'} format
 * @param {string} script
 * @param {boolean} virtualClock
 * @param {number} statement
 * @param {import('../../pkg/index.js').StatementRecord} record
 * @param {AbortSignal} signal
 */
export async function exportResult(format, script, virtualClock, statement, record, signal) {
  const openDatabase = async () => {
    /** @type {typeof import('../../pkg/index.js')} */
    const { Fanin } = await import(packageUrl('index.js'));
    const opened = await Fanin.open({ ...lastOptions, clock: virtualClock ? 'virtual' : 'real' });
    await giveFiles(opened, script);
    return opened;
  };
  const { downloadResult } = await import('./export.js');
  await downloadResult({ format, script, statement, record }, openDatabase, signal);
}

/** @type {typeof import('./advice.js').advise} */
export async function advise(...values) {
  return (await import('./advice.js')).advise(...values);
}

/** The address of the `fanin serve` that serves this page, or else of the service worker that stands in for one. */
export async function findServer() {
  return (server ??= findFaninServe().then((found) => found ?? startStandIn(() => scriptsRunning > 0)));
}

async function findFaninServe() {
  const base = new URL('.', document.baseURI).href;
  try {
    const info = await (await fetch(`${base}shard/info`)).json();
    return info.server === 'fanin' ? base.slice(0, -1) : null;
  } catch {
    return null;
  }
}

/** @param {string} text */
export async function copyText(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP, as in a classroom, has only the older way.
  const fill = (/** @type {ClipboardEvent} */ event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const copied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  if (!copied) throw new Error('the browser refused to copy');
}

/**
 * @param {Element} parent
 * @param {(text: string, replaces: boolean) => void} onChange
 * @param {() => void} onRun
 */
export async function mountEditor(parent, onChange, onRun) {
  const { Editor } = await import('./editor.js');
  return new Editor(parent, onChange, onRun, listTables);
}
