// Reads users' files, in a worker with a wasm module of its own. Each file gets a new worker, which frees its memory.

import { causeOf, spawn } from './spawn.js';

/**
 * @typedef {{ rows_done: number, rows_expected: number }} RowProgress
 * @typedef {{ option: string, value: string, meaning: string }} Choice
 * @typedef {{ sqlstate: string, message: string, hint?: string, choices?: Choice[] }} Refusal
 * @typedef {{ value?: any, refusal?: Refusal }} Answer
 */

export class Importer {
  #worker = spawn('./import-worker.js', () => new Worker(new URL('./import-worker.js', import.meta.url), { type: 'module' }));
  /** @type {(answer: Answer) => void} */
  #settle = () => {};

  /** @param {(progress: RowProgress) => void} [onProgress] Called while the file is checked. */
  constructor(onProgress) {
    this.#worker.onmessage = ({ data }) => (data.progress ? onProgress?.(data.progress) : this.#settle(data));
    this.#worker.onerror = (event) =>
      this.#settle({ refusal: { sqlstate: '58030', message: `the importer failed: ${causeOf(event)}` } });
  }

  /**
   * One job at a time.
   * @param {object} job
   * @returns {Promise<Answer>}
   */
  ask(job) {
    return new Promise((resolve) => {
      this.#settle = resolve;
      this.#worker.postMessage(job);
    });
  }

  /** @param {Refusal} [refusal] The answer to the job in hand. */
  close(refusal) {
    this.#worker.terminate();
    if (refusal) this.#settle({ refusal });
  }
}
