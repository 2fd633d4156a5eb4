// Finds an order of a wasm module's functions in which it compresses well.
//
// gzip finds a repetition only within 32 kB. So each next function is the one that has most in common with those just
// before it, which makes the engine's download 3% smaller than the order of their names does.

const CODE_SECTION = 10;
/** The length of the runs of bytes that are compared. */
const RUN = 6;
/** A run that more functions have is likely to be near anyway. */
const MOST_SHARERS = 60;
const WINDOW_BYTES = 24_000;
/** Below 1, this favours long functions, which have more to gain. */
const LENGTH_WEIGHT = 0.7;

/** @typedef {{ sharers: number[], inWindow: number }} Run */

/**
 * Cuts bytes into items, each of which follows its length.
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {0 | 1} tagBytes How many bytes come before each length.
 */
function* items(bytes, at, tagBytes) {
  while (at < bytes.length) {
    const tag = bytes[at];
    let length = 0;
    at += tagBytes;
    for (let shift = 0; shift === 0 || bytes[at - 1] & 0x80; shift += 7) length += (bytes[at++] & 0x7f) * 2 ** shift;
    yield { tag, contents: bytes.subarray(at, (at += length)) };
  }
}

/** @param {Uint8Array} module */
function bodiesOf(module) {
  const code = [...items(module, 8, 1)].find(({ tag }) => tag === CODE_SECTION)?.contents ?? new Uint8Array();
  const afterCount = code.findIndex((byte) => byte < 0x80) + 1;
  return [...items(code, afterCount, 0)].map(({ contents }) => contents);
}

/**
 * For each function, the runs that it shares with a few others.
 * @param {Uint8Array[]} bodies
 */
function sharedRuns(bodies) {
  /** @type {Map<number, Run>} */
  const byHash = new Map();
  const runs = bodies.map((body, number) => {
    const hashes = new Set();
    for (let at = 0; at + RUN <= body.length; at++) {
      hashes.add(body.subarray(at, at + RUN).reduce((hash, byte) => Math.imul(hash, 16777619) ^ byte, 0) >> 2);
    }
    return [...hashes].map((hash) => {
      const run = byHash.get(hash) ?? { sharers: [], inWindow: 0 };
      byHash.set(hash, run);
      run.sharers.push(number);
      return run;
    });
  });
  return runs.map((own) => own.filter(({ sharers }) => sharers.length > 1 && sharers.length <= MOST_SHARERS));
}

/**
 * For each function, its place in the new order.
 * @param {Uint8Array[]} bodies
 */
function places(bodies) {
  const runs = sharedRuns(bodies);
  const weights = runs.map((own) => (own.length + 10) ** LENGTH_WEIGHT);
  const [matches, placeOf] = [new Float64Array(bodies.length), new Array(bodies.length)];
  /** @type {number[]} */
  const window = [];
  let windowBytes = 0;
  /** @type {(number: number, change: 1 | -1) => void} */
  const slide = (number, change) => {
    windowBytes += change * bodies[number].length;
    for (const run of runs[number]) {
      run.inWindow += change;
      if (run.inWindow === Math.max(change, 0)) for (const sharer of run.sharers) matches[sharer] += change;
    }
  };
  for (let place = 0; place < bodies.length; place++) {
    let best = 0;
    for (let number = 1; number < bodies.length; number++) {
      if (matches[number] / weights[number] > matches[best] / weights[best]) best = number;
    }
    [placeOf[best], matches[best]] = [place, -Infinity];
    window.push(best);
    slide(best, 1);
    while (windowBytes > WINDOW_BYTES && window.length > 1) slide(Number(window.shift()), -1);
  }
  return placeOf;
}

/** @type {(number: number) => number[]} */
const leb128 = (number) => (number < 0x80 ? [number] : [(number & 0x7f) | 0x80, ...leb128(number >>> 7)]);

/** @type {(bytes: number[]) => number[]} */
const sized = (bytes) => leb128(bytes.length).concat(bytes);

/** @type {(text: string) => number[]} */
const name = (text) => sized([...Buffer.from(text)]);

/**
 * Gives the functions of a module without names such names that they sort in that order. wasm-opt can then move them.
 * @param {Buffer<ArrayBuffer>} module
 */
export function withNamesInOrder(module) {
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(module)).filter(({ kind }) => kind === 'function').length;
  const entries = places(bodiesOf(module)).map((place, number) => [...leb128(imported + number), ...name(`f${1e6 + place}`)]);
  const functionNames = [1].concat(sized(leb128(entries.length).concat(entries.flat())));
  return Buffer.concat([module, Buffer.from([0].concat(sized(name('name').concat(functionNames))))]);
}
