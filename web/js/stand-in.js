// Stands in for `fanin serve` on a static host. The service worker passes the engine's requests on to this page, which
// gives each session a worker of shards, as src/host/native/server/http.rs gives it a thread.

import { packageUrl } from './package.js';

const CONTROL_TIMEOUT_MS = 5000;

// A packet is its payload, and then its length, link and kind: see src/host/mux/packet.rs.
const LABEL_BYTES = 9;
const [FRAME, CLOSE] = [1, 2];
const DONE = new Uint8Array();

/** @typedef {{ bytes: Uint8Array, link: number, kind: number }} Packet */

/** @type {Map<string, Session>} */
const sessions = new Map();

/**
 * Gives the `url` that the service worker answers at, once it controls the page; or null if it cannot.
 * @param {() => boolean} isRunning Whether the page is running a script, and so may be the one that wants a session.
 */
export async function startStandIn(isRunning) {
  try {
    const container = navigator.serviceWorker;
    container.onmessage = async ({ data, ports: [port] }) => {
      const body = await handle(data, isRunning).catch(() => undefined);
      port.postMessage(body, body?.length ? [body.buffer] : []);
    };
    const controlled = new Promise((resolve, reject) => {
      container.oncontrollerchange = resolve;
      setTimeout(reject, CONTROL_TIMEOUT_MS);
    });
    const registered = container.register(new URL('service-worker.js', document.baseURI)).then(({ active }) => {
      if (active && container.controller === active) return;
      active?.postMessage('claim');
      return controlled;
    });
    await Promise.race([registered, controlled]);
    return new URL('service-worker', document.baseURI).href;
  } catch {
    // Pages on plain HTTP have no service workers, nor have some private windows.
    return null;
  }
}

/**
 * @param {{ action: string, session: string, body: ArrayBuffer }} request
 * @param {() => boolean} isRunning
 */
async function handle({ action, session, body }, isRunning) {
  if (action === 'exchange') return sessions.get(session)?.exchange(body);
  if (action === 'open') {
    if (!isRunning()) return undefined;
    /** @type {typeof import('../../pkg/connection.js')} */
    const { startShards } = await import(packageUrl('connection.js'));
    sessions.set(session, new Session(await startShards()));
  } else {
    sessions.get(session)?.end();
    sessions.delete(session);
  }
  return DONE;
}

class Session {
  /** @type {Map<number, ((answer?: Uint8Array) => void)[]>} For each link, who waits for its answers, in order. */
  #awaited = new Map();
  /** @type {Worker | undefined} */
  #shards;

  /** @param {Worker} shards */
  constructor(shards) {
    this.#shards = shards;
    shards.onmessage = ({ data }) => packetsOf(data).forEach((packet) => this.#answer(packet));
    shards.onerror = () => this.end();
  }

  /**
   * Passes a message to the shards, and gives the answers to its frames.
   * @param {ArrayBuffer} message
   */
  async exchange(message) {
    if (!this.#shards) return undefined;
    /** @type {Promise<Uint8Array | undefined>[]} */
    const expected = [];
    for (const packet of packetsOf(message)) {
      if (packet.kind === CLOSE) this.#answer({ ...packet, bytes: packet.bytes.slice() });
      if (packet.kind !== FRAME) continue;
      const waiting = this.#awaited.get(packet.link) ?? [];
      this.#awaited.set(packet.link, waiting);
      expected.push(new Promise((resolve) => waiting.push(resolve)));
    }
    this.#shards.postMessage(message, [message]);
    const answers = await Promise.all(expected);
    return answers.every((answer) => answer !== undefined) ? joined(answers) : undefined;
  }

  end() {
    this.#shards?.terminate();
    this.#shards = undefined;
    for (const waiting of this.#awaited.values()) waiting.forEach((resolve) => resolve());
    this.#awaited.clear();
  }

  /**
   * A frame answers the oldest request of its link, and closing answers them all.
   * @param {Packet} packet
   */
  #answer({ bytes, link, kind }) {
    const waiting = this.#awaited.get(link) ?? [];
    for (const resolve of waiting.splice(0, kind === CLOSE ? Infinity : 1)) resolve(bytes);
    if (waiting.length === 0) this.#awaited.delete(link);
  }
}

/** @param {ArrayBuffer} message */
function packetsOf(message) {
  const view = new DataView(message);
  /** @type {Packet[]} */
  const packets = [];
  for (let end = message.byteLength; end > 0; ) {
    const label = end - LABEL_BYTES;
    const start = label - view.getUint32(label, true);
    const bytes = new Uint8Array(message, start, end - start);
    packets.push({ bytes, link: view.getUint32(label + 4, true), kind: view.getUint8(label + 8) });
    end = start;
  }
  return packets.reverse();
}

/** @param {Uint8Array[]} parts */
function joined(parts) {
  const whole = new Uint8Array(parts.reduce((bytes, part) => bytes + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}
