// The worker that holds the database. It does one job at a time for `Connection`, and ends each with `done`.

import { Importer } from './importer.js';
import { isNode, newNodeChannel } from './node.js';
import { spawn } from './spawn.js';
import { TableGenerator } from './tpch.js';
import { Coordinator, exportScript } from './wasm/fanin.js';

const PROGRESS_INTERVAL_MS = 100;
const NO_SUCH_FILE = 'no file of that name was given to addFile()';

/**
 * @typedef {{ clock: string, seed: number | bigint, allowedOrigins?: string[], server?: string }} Settings
 * @typedef {{ sql: string, files: Map<string, Blob>, variables: [string, string][], maxRows?: number,
 *   streaming: boolean, wantsText: boolean, statement?: number, trace: boolean, wantsProgress: boolean,
 *   foldIncludes: boolean }} RunRequest
 */

/**
 * Gives what went wrong, if anything did.
 * @param {{ sql: string, outlines: unknown[] }} request
 */
async function answerExport({ sql, outlines }) {
  try {
    self.postMessage({ answer: await exportScript(sql, outlines) });
  } catch (failure) {
    const { sqlstate, message, hint } = /** @type {import('./connection.js').Failure} */ (failure);
    return { sqlstate, message, hint };
  }
}

/** The engine's `Platform`: see src/host/browser/mod.rs. */
class Platform {
  cores = navigator.hardwareConcurrency || 1;
  /** @type {string[] | undefined} */ allowedOrigins;
  /** @type {string | undefined} */ server;
  /** @type {string | undefined} */ refusedUrl;
  /** @type {Map<string, Blob>} */ files = new Map();
  /** @type {TableGenerator | undefined} */ tables;
  /** @type {Importer | undefined} */ importer;
  /** @type {object | undefined} Progress, while the importer checks a file. */ checking;

  /** @param {WebAssembly.Module} module */
  constructor(module) {
    this.module = module;
  }

  /** @param {string} role */
  startWorker(role) {
    // This worker's own script. A bundler cannot follow a script that names itself.
    const worker = spawn('./worker.js', () => new Worker(self.location.href, { type: 'module' }));
    worker.postMessage({ role, module: this.module });
    return worker;
  }

  newChannel() {
    return isNode ? newNodeChannel() : new MessageChannel();
  }

  /** @param {string} url */
  allows(url) {
    const origin = originOf(url);
    const allowed = this.allowedOrigins?.some((listed) => origin && originOf(listed) === origin) ?? true;
    if (!allowed) this.refusedUrl = url;
    return allowed;
  }

  /** @param {string} name */
  openFile(name) {
    if (name.startsWith('tpch:')) return (this.tables ??= new TableGenerator()).open(name);
    const file = this.files.get(name);
    let reads = 0;
    return {
      async read() {
        if (!file) throw new Error(NO_SUCH_FILE);
        return reads++ === 0 ? new Uint8Array(await file.arrayBuffer()) : undefined;
      },
    };
  }

  /**
   * @param {string} name
   * @param {number} mostBytes
   */
  openScript(name, mostBytes) {
    const file = this.files.get(name);
    return {
      read: async () => {
        if (!file) throw new Error(NO_SUCH_FILE);
        const importer = (this.importer = new Importer());
        const { value, refusal } = await importer.ask({ type: 'include', file, given: mostBytes });
        importer.close();
        if (refusal) throw new Error(refusal.message);
        return value;
      },
    };
  }

  /**
   * @param {string} name
   * @param {Uint8Array} request
   */
  importFile(name, request) {
    const file = this.files.get(name);
    if (!file) return { read: () => Promise.reject(new Error(NO_SUCH_FILE)) };
    const importer = new Importer((progress) => (this.checking = { ...progress, statement: `Checking ${name}` }));
    this.importer = importer;
    let next = importer.ask({ type: 'import', file, request });
    return {
      read: async () => {
        const { value, refusal } = await next;
        this.checking = undefined;
        if (refusal) throw new Error(refusal.message);
        // The next piece is read while this one is stored.
        if (value) next = importer.ask({ type: 'next' });
        else importer.close();
        return value;
      },
    };
  }

  endRun() {
    this.importer?.close();
    this.tables?.close();
    this.tables = this.importer = this.checking = this.refusedUrl = undefined;
  }
}

/**
 * A server's WebSocket and HTTP addresses count as one origin.
 * @param {string} url
 */
function originOf(url) {
  try {
    return new URL(url.replace(/^ws/i, 'http')).origin;
  } catch {
    return undefined;
  }
}

/** The engine's `Client`: see src/host/browser/database.rs. */
class Client {
  records = 0;
  cancel = () => {};
  resume = () => {};
  cancelled = new Promise((resolve) => (this.cancel = () => resolve(undefined)));

  /** @param {RunRequest} request */
  constructor({ maxRows, streaming, wantsText, statement, trace, foldIncludes }) {
    this.foldIncludes = foldIncludes;
    this.trace = trace;
    this.maxRows = maxRows;
    this.streaming = streaming;
    this.wantsText = wantsText;
    this.statement = statement;
  }

  /** @param {string} json */
  record(json) {
    this.records++;
    self.postMessage({ type: 'record', json });
  }

  /** @param {Uint8Array} chunk */
  rows(chunk) {
    if (this.statement !== undefined && this.statement !== this.records) return Promise.resolve();
    self.postMessage({ type: 'rows', chunk }, { transfer: [chunk.buffer] });
    return new Promise((resolve) => (this.resume = () => resolve(undefined)));
  }
}

/** @param {WebAssembly.Module} module */
export function coordinate(module) {
  const platform = new Platform(module);
  const coordinator = new Coordinator(platform);
  /** @type {import('./wasm/fanin.js').Database} */
  let database;
  /** @type {Client | undefined} */
  let client;

  /** @param {Settings} settings */
  function reset({ clock, seed, allowedOrigins, server }) {
    database?.free();
    platform.allowedOrigins = allowedOrigins;
    platform.server = server;
    database = coordinator.open(clock === 'virtual', BigInt(seed));
  }

  /** @param {RunRequest} request */
  async function run(request) {
    client = new Client(request);
    platform.files = request.files;
    for (const [name, value] of request.variables) database.setVariable(name, value);
    const reader = database.progress();
    const report = () =>
      self.postMessage({ type: 'progress', progress: { ...reader.get(), ...platform.tables?.progress, ...platform.checking } });
    const timer = request.wantsProgress ? setInterval(report, PROGRESS_INTERVAL_MS) : undefined;

    const failure = await database.run(request.sql, client);

    const error = failure ? { ...failure, url: platform.refusedUrl } : undefined;
    clearInterval(timer);
    reader.free();
    client.cancel();
    platform.endRun();
    return error;
  }

  self.onmessage = async ({ data }) => {
    if (data.type === 'cancel') return client?.cancel();
    if (data.type === 'resume') return client?.resume();
    let error;
    if (data.type === 'reset') reset(data);
    else if (data.type === 'run') error = await run(data);
    else if (data.type === 'dismiss') await database.dismissWorkers();
    else if (data.type === 'export') error = await answerExport(data);
    else if (data.type === 'tables') self.postMessage({ answer: database.tables() });
    else if (data.type === 'servers') self.postMessage({ answer: database.servers() });
    else if (data.type === 'checkpoint') self.postMessage({ answer: database.checkpoint() });
    else if (data.type === 'restore') self.postMessage({ answer: database.restore() });
    else if (data.type === 'close') {
      database.free();
      await coordinator.close();
    }
    self.postMessage({ type: 'done', error });
  };
}
