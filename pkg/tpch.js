// Generates TPC-H's tables for COPY. That takes 300 MiB which wasm never gives back, so it has a worker of its own.

import { causeOf, spawn } from './spawn.js';

/** @typedef {{ piece?: Uint8Array, rows_done: number, rows_expected: number, error?: string }} Answer */

/** It reads one table at a time. */
export class TableGenerator {
  #worker = spawn('./tpch-worker.js', () => new Worker(new URL('./tpch-worker.js', import.meta.url), { type: 'module' }));

  /** @type {{ rows_done: number, rows_expected: number } | undefined} Present while a table is being read. */
  progress;

  /** @param {string} name */
  open(name) {
    let next = this.#ask(name);
    return {
      read: async () => {
        const { piece, error, rows_done, rows_expected } = await next;
        if (error) throw new Error(error);
        this.progress = piece && { rows_done, rows_expected };
        // The next piece is generated while this one is parsed.
        if (piece) next = this.#ask();
        return piece;
      },
    };
  }

  close() {
    this.#worker.terminate();
  }

  /**
   * @param {string} [name] A table to start on.
   * @returns {Promise<Answer>}
   */
  #ask(name) {
    return new Promise((resolve) => {
      this.#worker.onmessage = ({ data }) => resolve(data);
      this.#worker.onerror = (event) =>
        resolve({ error: `the generator crashed: ${causeOf(event)}`, rows_done: 0, rows_expected: 0 });
      this.#worker.postMessage({ name });
    });
  }
}
