// Compares ways to shard a database. The advisor is a wasm module of its own, which sends scripts to a `Fanin`.

import { loader } from './compile.js';

/**
 * @typedef {object} AdviceOptions
 * @property {{ name: string, text?: string, weight?: number }[]} workload Without `text`, `name` is that of a `\script`.
 * @property {number} [shards] The default is 4.
 * @property {string} [rtt] The default is `0.5ms`.
 * @property {'postgres' | 'pipelined'} [protocol] The default is `pipelined`.
 * @property {number} [rate] The transactions a second at which p99 is taken.
 * @property {AbortSignal} [signal]
 * @property {(progress: { step: string, done: number }) => void} [onProgress]
 * @property {(advice: Advice) => void} [onAdvice] Gets the advice so far, whenever that grows.
 * @property {(run: { layout: number, statement: number, record: import('./index.js').StatementRecord }) => void} [onRecord]
 *   Gets the run behind each cell.
 *
 * @typedef {{ id: number, name: string, tps: number, script: string,
 *   tables: { [name: string]: { kind: 'distributed' | 'reference' | 'local', key: string | null } }, [field: string]: any }} Layout
 * @typedef {{ recommendation: string, layouts: Layout[], is_ranked: boolean, is_complete: boolean, [field: string]: any }} Advice
 */

const load = loader(() => import('./wasm/fanin_advisor.js'), new URL('./wasm/fanin_advisor_bg.wasm', import.meta.url));

/** The module's `Lender`: see crates/modules/advisor.rs. */
class Lender {
  /** @type {unknown} What has ended the work: a cancel, a lost engine, or a listener that threw. */
  failure;

  /**
   * @param {import('./index.js').Fanin} database
   * @param {AdviceOptions} options
   */
  constructor(database, options) {
    this.database = database;
    this.options = options;
  }

  /** @param {() => Promise<unknown>} ask */
  async #answer(ask) {
    try {
      if (!this.failure) return JSON.stringify(await ask());
    } catch (error) {
      this.failure = error;
    }
  }

  /** @type {(script: string, maxRows: number, trace: boolean) => Promise<string | undefined>} */
  run(script, maxRows, trace) {
    const { signal } = this.options;
    const survive = (/** @type {import('./index.js').FaninError} */ error) => {
      if (!error.record || signal?.aborted) throw error;
      return { records: error.records, error: error.record.error };
    };
    return this.#answer(() => this.database.run(script, { maxRows, trace, signal, foldIncludes: true }).then((records) => ({ records }), survive));
  }

  /** @type {(method: 'tables' | 'checkpoint' | 'restore' | 'export', records: string) => Promise<string | undefined>} */
  call(method, records) {
    return this.#answer(async () => (method === 'export' ? (await this.database.export('', JSON.parse(records))).script : this.database[method]()));
  }

  /** @type {(listener: 'onProgress' | 'onAdvice' | 'onRecord', json: string) => void} */
  tell(listener, json) {
    try {
      this.options[listener]?.(JSON.parse(json));
    } catch (error) {
      this.failure = error;
    }
  }
}

/**
 * @param {import('./index.js').Fanin} database An empty one, on the virtual clock.
 * @param {string} script
 * @param {AdviceOptions} options
 * @returns {Promise<{ advice: Advice } | { failure: import('./connection.js').Failure }>}
 */
export async function compareLayouts(database, script, options) {
  const { workload, shards, rtt, protocol, rate } = options;
  const question = { database: script, workload: workload.map((file) => ({ ...file, weight: file.weight ?? 1 })), shards, rtt, protocol, rate };
  const lender = new Lender(database, options);
  const { Ok, Err } = JSON.parse(await (await load()).advise(JSON.stringify(question), lender));
  if (lender.failure) throw lender.failure;
  return Ok ? { advice: Ok } : { failure: Err.Script ?? { sqlstate: '22023', message: Err.Refused ?? 'the database was emptied meanwhile' } };
}

/**
 * Advice as a page for a design document, with DDL for postgres_fdw and for Citus.
 * @param {Advice} advice
 * @param {{ mask?: boolean }} [options] With `mask`, names and values are replaced.
 * @returns {Promise<string>}
 */
export async function adviceAsMarkdown(advice, { mask = false } = {}) {
  const { Ok, Err } = JSON.parse((await load()).markdown(JSON.stringify(advice ?? null), mask));
  if (Err) throw new TypeError(`fanin: this is no advice: ${Err.Refused}`);
  return Ok;
}
