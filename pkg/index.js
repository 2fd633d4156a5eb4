// fanin's JavaScript API. The engine runs in workers, so nothing here can freeze the page.

import { compareLayouts } from './advisor.js';
import { CANCELLED, Connection } from './connection.js';
import { workloadScript } from './workload.js';

export { adviceAsMarkdown } from './advisor.js';
export * from './files.js';
export * from './plans.js';

/** How long `close` waits for servers to be told. */
const FAREWELL_MS = 1000;
const CLOSED = { sqlstate: '08003', message: 'the database is closed' };

/**
 * @typedef {object} OpenOptions
 * @property {'real' | 'virtual'} [clock] `real` measures times, and `virtual` simulates them. The default is `real`.
 * @property {number | bigint} [seed] Decides `random()` and jitter. The default is 0.
 * @property {string[]} [allowedOrigins] The only origins that a server's `url` may name. The default is any.
 * @property {string} [server] The address that `fanin serve --shard` printed, with its token, for the option `shard`.
 *
 * @typedef {object} RunOptions
 * @property {AbortSignal} [signal] Cancels the script, which then rejects with SQLSTATE 57014.
 * @property {number} [maxRows] How many rows each record holds at most. `row_count` still counts them all.
 * @property {{ [name: string]: string | number | boolean }} [variables] psql variables, set before the script.
 * @property {boolean} [trace] With `false`, nodes are not timed, and records have no plan and no trace.
 * @property {boolean} [foldIncludes] With `true`, a file that `\i` runs gives one record for all its statements.
 * @property {(progress: Progress) => void} [onProgress] Called about ten times a second.
 *
 * @typedef {Omit<RunOptions, 'maxRows'> & { statement?: number }} StreamOptions With `statement`, only the results of
 *   the statement with that place among the records, from 0.
 *
 * @typedef {{ line: number, statement: string, file?: string, script_done: number, rows_done: number,
 *   rows_expected: number }} Progress
 *
 * @typedef {object} TableSummary
 * @property {string} schema
 * @property {string} name
 * @property {string} sql As a query writes it: quoted if need be, and with its schema unless the search path finds it.
 * @property {string} kind Such as `table`, `partitioned table`, `foreign table` or `view`.
 * @property {{ name: string, sql: string, type: string }[]} columns Empty for a partition, which has its parent's.
 * @property {number | null} row_count With those of its partitions. `null` for a view, and if any are on a real server.
 * @property {string | null} server That of a foreign table.
 * @property {number} depth How many tables it is a partition of, at any remove.
 * @property {number} bytes The size of the rows that `row_count` counts, as fanin keeps them.
 * @property {'sharded' | 'reference' | null} distribution How a function has distributed it.
 * @property {string | null} key Its shard key, or else the one column by which it or its parent is partitioned.
 * @property {[string, number][]} common_keys The commonest values of `key` with their shares, as of the last ANALYZE.
 * @property {number} growth How many rows each of its rows stands for, which is 1 unless it has a pretend size.
 * @property {boolean} is_distributable Whether `create_distributed_table` would take it.
 * @property {{ name: string, kind: string, columns: string[], references: [string, string[]] | null }[]} keys The primary,
 *   unique and foreign keys that are enforced.
 *
 * @typedef {{ name: string, rtt_ms: number, options: [string, string][] }} ServerSummary
 *
 * @typedef {{ sqlstate: string, message: string, detail?: string, hint?: string,
 *   position: { line: number, column: number } }} ErrorReport
 *
 * @typedef {object} StatementRecord
 * @property {string} command
 * @property {{ name: string, type: string }[]} columns
 * @property {(string | null)[][]} rows Values as PostgreSQL prints them.
 * @property {number} row_count
 * @property {{ statements: string[], omissions: string[] }} [plain_sql] For a call that lays out a cluster, the same with postgres_fdw alone.
 * @property {number} elapsed_ms
 * @property {'real' | 'virtual'} clock
 * @property {'postgres' | 'fanin'} engine Whose plan it is, and on the virtual clock, whose time.
 * @property {boolean} [scaled] Whether its times are those of tables at their pretend sizes.
 * @property {boolean} [omits_network] Whether it wrote to shards without waiting for the round trips.
 * @property {string} sql
 * @property {number} line
 * @property {string[]} [notices]
 * @property {boolean} [has_effects] Whether it changed rows or definitions, or drew from `random()`.
 * @property {string} [file] The file that a COPY read, or that `\i` ran.
 * @property {any} [plan]
 * @property {any} [trace]
 * @property {import('./workload.js').Workload} [workload] For `\workload`.
 * @property {object} [row_trace] For a query under `fanin.trace_rows`.
 * @property {ErrorReport} [error]
 */

/** Why a script stopped. */
export class FaninError extends Error {
  name = 'FaninError';

  /**
   * @param {import('./connection.js').Failure} failure
   * @param {StatementRecord[]} [records]
   */
  constructor(failure, records = []) {
    super(failure.message);
    this.sqlstate = failure.sqlstate;
    this.detail = failure.detail;
    this.hint = failure.hint;
    /** The place in the script. An error that belongs to no statement has none. */
    this.position = failure.position;
    /** The address that `allowedOrigins` refused. */
    this.url = failure.url;
    /** The statements that succeeded. */
    this.records = records.filter((record) => !record.error);
    /** The statement that failed. */
    this.record = records.find((record) => record.error);
  }
}

/** A database. Its calls run one at a time, in the order in which they were made. */
export class Fanin {
  /** @type {import('./coordinator.js').Settings} */
  #settings = { clock: 'real', seed: 0 };
  /** @type {Connection | undefined} */
  #connection;
  /** @type {Map<string, Blob>} */
  #files = new Map();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #closing = new AbortController();

  /** @param {OpenOptions} [options] */
  static async open(options) {
    const db = new Fanin();
    await db.reset(options);
    return db;
  }

  /**
   * Runs a script, and gives a record for each statement. It stops at the first error, with a `FaninError`.
   * @param {string} sql
   * @param {RunOptions} [options]
   */
  run(sql, options = {}) {
    return this.#run(sql, options);
  }

  /**
   * Runs pgbench scripts with many clients, on the virtual clock, and gives the report. Their changes stay.
   * @param {import('./workload.js').WorkloadOptions & Pick<RunOptions, 'signal' | 'onProgress'>} options
   */
  async workload({ signal, onProgress, ...options }) {
    const [record] = await this.#run(workloadScript(options), { signal, onProgress });
    return /** @type {import('./workload.js').Workload} */ (record.workload);
  }

  /**
   * Compares layouts of the database that a script makes, on a workload. It first empties this database, and puts it on
   * the virtual clock. No other call may be made until it has ended.
   * @param {string} sql
   * @param {import('./advisor.js').AdviceOptions} options
   */
  async advise(sql, options) {
    check(typeof sql === 'string', 'the script must be a string');
    check(Array.isArray(options?.workload), 'workload must be an array of objects, each with a name');
    await this.reset({ clock: 'virtual' });
    const outcome = await compareLayouts(this, sql, options);
    if ('failure' in outcome) throw new FaninError(outcome.failure);
    return outcome.advice;
  }

  /**
   * Runs a script, and yields each batch of its results as an Arrow IPC stream. The query waits for the reader, and
   * is cancelled if the reader stops early.
   * @param {string} sql
   * @param {StreamOptions} [options]
   */
  stream(sql, options = {}) {
    return this.#stream(sql, { ...options, wantsText: false });
  }

  /**
   * The same, with each batch as rows of text, like a record's.
   * @param {string} sql
   * @param {StreamOptions} [options]
   * @returns {AsyncGenerator<(string | null)[][], void>}
   */
  async *streamRows(sql, options = {}) {
    for await (const chunk of this.#stream(sql, { ...options, wantsText: true })) {
      yield JSON.parse(new TextDecoder().decode(chunk));
    }
  }

  /**
   * @param {string} sql
   * @param {StreamOptions & { wantsText: boolean }} options
   * @returns {AsyncGenerator<Uint8Array, void>}
   */
  async *#stream(sql, options) {
    const stop = new AbortController();
    const signal = AbortSignal.any(options.signal ? [stop.signal, options.signal] : [stop.signal]);
    /** @type {(chunk?: Uint8Array) => void} */
    let deliver = () => {};
    const expect = () => /** @type {Promise<Uint8Array | undefined>} */ (new Promise((resolve) => (deliver = resolve)));
    let next = expect();
    let isRunning = true;
    const running = this.#run(sql, { ...options, signal }, (chunk) => deliver(chunk));
    const ended = running.catch(() => {}).then(() => ((isRunning = false), deliver()));
    try {
      for (let chunk; (chunk = await next);) {
        next = expect();
        // The engine makes one chunk ahead, while the reader works on this one.
        if (isRunning) this.#connection?.send({ type: 'resume' });
        else deliver();
        yield chunk;
      }
      await running;
    } finally {
      stop.abort();
      await ended;
    }
  }

  /**
   * Rewrites a script for psql and a real PostgreSQL, and lists what could not be carried over.
   * @param {string} sql
   * @param {StatementRecord[]} records Those of a run of the script, which show what its variables produced.
   */
  async export(sql, records) {
    check(typeof sql === 'string', 'the script must be a string');
    check(Array.isArray(records) && records.every((record) => typeof record?.sql === 'string'), 'records must be from run');
    const outlines = records.map(({ sql, command, line, columns, error, plain_sql: plain }) => {
      return [sql, `${command}`, line >>> 0, columns.length, Boolean(error), plain && [plain.statements, plain.omissions]];
    });
    return /** @type {{ script: string, omissions: string[] }} */ (await this.#ask({ type: 'export', sql, outlines }));
  }

  /**
   * Every table and view, by schema and name. Partitions follow their parent.
   * @returns {Promise<TableSummary[]>}
   */
  async tables() {
    return JSON.parse(await this.#ask({ type: 'tables' }));
  }

  /**
   * The simulated servers, oldest first.
   * @returns {Promise<ServerSummary[]>}
   */
  async servers() {
    return JSON.parse(await this.#ask({ type: 'servers' }));
  }

  /**
   * Notes the tables, settings and variables as they are, for `restore`. Inside a transaction it gives `false`.
   * @returns {Promise<boolean>}
   */
  checkpoint() {
    return this.#ask({ type: 'checkpoint' });
  }

  /**
   * Goes back to the last checkpoint. It gives `false` if there has been none since the database was last empty.
   * @returns {Promise<boolean>}
   */
  restore() {
    return this.#ask({ type: 'restore' });
  }

  /**
   * Gives `COPY ... FROM 'name'` and `\i name` a file to read. Files outlive `reset`.
   * @param {string} name
   * @param {BlobPart} contents Bytes, a string, or a `Blob` or `File`.
   */
  addFile(name, contents) {
    const isData = typeof contents === 'string' || ArrayBuffer.isView(contents);
    check(typeof name === 'string', 'the name must be a string');
    check(isData || contents instanceof ArrayBuffer || contents instanceof Blob, 'the contents must be bytes or text');
    // A new map, so that the runs already queued keep the files that they were given.
    this.#files = new Map(this.#files).set(name, new Blob([contents]));
  }

  /**
   * Takes back a file that was added.
   * @param {string} name
   */
  removeFile(name) {
    this.#files = new Map(this.#files);
    this.#files.delete(name);
  }

  /**
   * Empties the database, and keeps its workers warm. Options that are left out stay as they were.
   * @param {OpenOptions} [options]
   */
  async reset({ clock, seed, allowedOrigins, server } = {}) {
    check(clock === undefined || clock === 'real' || clock === 'virtual', "clock must be 'real' or 'virtual'");
    const isWhole = typeof seed === 'bigint' || Number.isSafeInteger(seed);
    check(seed === undefined || (isWhole && seed >= 0 && seed < 2n ** 64n), 'seed must be a whole number from 0');
    const isList = Array.isArray(allowedOrigins) && allowedOrigins.every((origin) => typeof origin === 'string');
    check(allowedOrigins === undefined || isList, 'allowedOrigins must be an array of strings');
    check(server === undefined || typeof server === 'string', 'server must be a string');
    await this.#enqueue(this.#closing.signal, () => {
      const before = this.#settings;
      this.#settings = {
        clock: clock ?? before.clock,
        seed: seed ?? before.seed,
        allowedOrigins: allowedOrigins ?? before.allowedOrigins,
        server: server ?? before.server,
      };
      return this.#openEmpty();
    });
  }

  /** Ends the workers of parallel queries, and keeps the tables. The next such query starts as the first did. */
  async dismissWorkers() {
    await this.#ask({ type: 'dismiss' });
  }

  /** Cancels what is running or queued, frees the spaces on servers, and ends the workers. */
  async close() {
    this.#closing.abort();
    await (this.#queue = this.#queue.then(async () => {
      const timer = setTimeout(() => this.#connection?.end(CLOSED), FAREWELL_MS);
      await this.#connection?.perform({ type: 'close' });
      clearTimeout(timer);
      this.#connection?.end(CLOSED);
    }));
  }

  /**
   * @param {string} sql
   * @param {RunOptions & { statement?: number, wantsText?: boolean }} options
   * @param {(chunk: Uint8Array) => void} [onRows]
   */
  async #run(sql, options, onRows) {
    const { signal: caller, maxRows = Infinity, variables = {}, trace = true, onProgress, statement } = options;
    check(typeof sql === 'string', 'the script must be a string');
    check(maxRows === Infinity || (Number.isInteger(maxRows) && maxRows >= 0), 'maxRows must be a whole number from 0');
    const signal = AbortSignal.any(caller ? [this.#closing.signal, caller] : [this.#closing.signal]);
    /** @type {import('./coordinator.js').RunRequest} */
    const request = {
      sql,
      files: this.#files,
      variables: Object.entries(variables).map(([name, value]) => [name, String(value)]),
      maxRows: maxRows < 2 ** 32 ? maxRows : undefined,
      streaming: Boolean(onRows),
      trace: Boolean(trace),
      foldIncludes: Boolean(options.foldIncludes),
      wantsText: Boolean(options.wantsText),
      statement,
      wantsProgress: Boolean(onProgress),
    };
    /** @type {StatementRecord[]} */
    const records = [];
    /** @param {any} message */
    const onMessage = (message) => {
      if (message.type === 'record') records.push(JSON.parse(message.json));
      else if (message.type === 'rows') onRows?.(message.chunk);
      else onProgress?.(message.progress);
    };
    await this.#enqueue(signal, async () => {
      const connection = await this.#connected();
      const failure = signal.aborted
        ? CANCELLED
        : await connection.perform({ type: 'run', ...request }, { signal, onMessage });
      if (failure) throw new FaninError(failure, records);
    });
    return records;
  }

  /**
   * Queues a job that has at most one answer.
   * @param {object} job
   * @returns {Promise<any>}
   */
  #ask(job) {
    return this.#enqueue(this.#closing.signal, async () => {
      let answer;
      const failure = await (await this.#connected()).perform(job, { onMessage: (message) => (answer = message.answer) });
      if (failure) throw new FaninError(failure);
      return answer;
    });
  }

  async #connected() {
    return this.#connection && !this.#connection.failure ? this.#connection : this.#openEmpty();
  }

  /** Opens an empty database, in a new worker if there is none or the last has crashed. */
  async #openEmpty() {
    if (!this.#connection || this.#connection.failure) this.#connection = await Connection.start();
    const failure = await this.#connection.perform({ type: 'reset', ...this.#settings });
    if (failure) throw new FaninError(failure);
    return this.#connection;
  }

  /**
   * Runs a task after those before it. If `signal` aborts while it waits, it is rejected at once.
   * @param {AbortSignal} signal
   * @param {() => Promise<unknown>} task
   */
  #enqueue(signal, task) {
    return new Promise((resolve, reject) => {
      const leave = () => reject(new FaninError(this.#closing.signal.aborted ? CLOSED : CANCELLED));
      if (signal.aborted) return leave();
      signal.addEventListener('abort', leave);
      this.#queue = this.#queue.then(() => {
        signal.removeEventListener('abort', leave);
        return signal.aborted ? undefined : task().then(resolve, reject);
      });
    });
  }
}

/**
 * @param {boolean} condition
 * @param {string} message
 */
function check(condition, message) {
  if (!condition) throw new TypeError(`fanin: ${message}`);
}
