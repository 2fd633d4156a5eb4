// Dresses Node's threads as web workers, so that no other file need know where it runs.

/* global setImmediate */

/** Bundlers do not see through this call, so they look for none of Node's modules. */
const builtin = globalThis.process?.getBuiltinModule;
const OURS = 'fanin';

export const isNode = typeof Worker === 'undefined' && Boolean(builtin);

/** @param {URL} url */
export function readFile(url) {
  return builtin('node:fs/promises').readFile(url);
}

/** @param {URL} url */
export function readFileSync(url) {
  return builtin('node:fs').readFileSync(url);
}

/** A channel between two threads. In fanin's threads, `MessageChannel` is only good for yielding. */
export function newNodeChannel() {
  return new (builtin('node:worker_threads').MessageChannel)();
}

/** As much of a `Worker` as fanin uses. */
export class NodeWorker {
  /** @type {((event: { data: unknown }) => void) | null} */
  onmessage = null;
  /** @type {((event: Event) => void) | null} */
  onerror = null;
  #thread;

  /** @param {URL} script */
  constructor(script) {
    const fail = (/** @type {string} */ message) => this.onerror?.(Object.assign(new Event('error'), { message }));
    // The parent's flags, such as --input-type, may not suit a file.
    this.#thread = new (builtin('node:worker_threads').Worker)(script, { workerData: OURS, execArgv: [] })
      .on('message', (data) => this.onmessage?.({ data }))
      .on('error', (error) => fail(String(error)))
      .on('exit', () => fail('it was ended from outside'));
  }

  /**
   * @param {unknown} message
   * @param {ArrayBuffer[]} [transfer]
   */
  postMessage(message, transfer) {
    this.#thread.postMessage(message, transfer);
  }

  /** An idle database does not keep a program from ending. @param {boolean} isHeld */
  holdProcess(isHeld) {
    if (isHeld) this.#thread.ref();
    else this.#thread.unref();
  }

  terminate() {
    this.#thread.terminate();
  }
}

/** The engine yields by a message to itself. Node would take a thousand of those before it looked at any other event. */
class YieldingChannel {
  port2 = { onmessage() {} };
  port1 = { postMessage: () => setImmediate(() => this.port2.onmessage()) };
}

/** Gives a thread that `NodeWorker` started the globals of a web worker. */
export function adoptThread() {
  const { parentPort, workerData } = builtin('node:worker_threads');
  if (workerData !== OURS || !parentPort) return;
  /** @type {any} */
  const scope = globalThis;
  Object.assign(scope, { self: scope, crossOriginIsolated: true, MessageChannel: YieldingChannel });
  scope.navigator ??= { hardwareConcurrency: builtin('node:os').availableParallelism() };
  scope.postMessage = parentPort.postMessage.bind(parentPort);
  parentPort.on('message', (data) => scope.onmessage({ data }));
}
