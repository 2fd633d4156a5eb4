// The page's end of a coordinator worker.

import { causeOf, spawn } from './spawn.js';

/** How long the engine has to heed a cancel before its worker is terminated. */
const CANCEL_GRACE_MS = 5000;
const DATABASE_LOST = 'The engine starts again with an empty database.';

/** @typedef {Partial<import('./index.js').ErrorReport> & { url?: string }} Failure */

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compile() {
  const response = await fetch(new URL('./wasm/fanin_bg.wasm', import.meta.url));
  if (!response.ok) throw new Error(`${response.url} answered with HTTP status ${response.status}`);
  // Streaming needs a media type that not every static server knows.
  if (response.headers.get('content-type') === 'application/wasm') return WebAssembly.compileStreaming(response);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** Starts a worker of shards, whose messages are the parcels of src/host/trunk. */
export async function startShards() {
  const module = await (compiled ??= compile());
  const worker = spawn();
  worker.postMessage({ role: 'shard', module });
  return worker;
}

export class Connection {
  #worker = spawn();
  /** @type {((failure?: Failure) => void) | undefined} Ends the job in hand. */
  #finish;
  /** @type {Failure | undefined} Why the worker is gone. */
  failure;

  static async start() {
    const connection = new Connection();
    try {
      connection.send({ role: 'coordinator', module: await (compiled ??= compile()) });
    } catch (error) {
      compiled = undefined;
      connection.end({ sqlstate: '58030', message: `could not load the engine: ${error}` });
    }
    return connection;
  }

  constructor() {
    this.#worker.onerror = (event) =>
      this.end({ sqlstate: 'XX000', message: `the engine crashed: ${causeOf(event)}`, detail: DATABASE_LOST });
  }

  /** @param {object} message */
  send(message) {
    this.#worker.postMessage(message);
  }

  /**
   * Has the worker do one job, and gives the reason if that failed.
   * @param {object} job
   * @param {{ signal?: AbortSignal, onMessage?: (message: any) => void }} [options]
   * @returns {Promise<Failure | undefined>}
   */
  async perform(job, { signal, onMessage } = {}) {
    if (this.failure) return this.failure;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let grace;
    const cancel = () => {
      this.send({ type: 'cancel' });
      grace = setTimeout(() => this.end({ ...CANCELLED, detail: DATABASE_LOST }), CANCEL_GRACE_MS);
    };
    signal?.addEventListener('abort', cancel);
    try {
      return await new Promise((resolve) => {
        this.#finish = resolve;
        this.#worker.onmessage = ({ data }) => (data.type === 'done' ? resolve(data.error) : onMessage?.(data));
        this.send(job);
      });
    } finally {
      signal?.removeEventListener('abort', cancel);
      clearTimeout(grace);
    }
  }

  /**
   * Terminates the worker, and with it the workers that it started.
   * @param {Failure} failure
   */
  end(failure) {
    this.failure ??= failure;
    this.#worker.terminate();
    this.#finish?.(failure);
  }
}

export const CANCELLED = { sqlstate: '57014', message: 'canceling statement due to user request' };
