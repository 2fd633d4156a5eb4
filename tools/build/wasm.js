// Compiles the Rust to wasm modules with their JavaScript bindings: quickly, or as they are released.

import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withNamesInOrder } from './function-order.js';
import { cargo, ROOT, run, TARGET } from './programs.js';

/** @typedef {'quick' | 'release'} Grade */

const WASM = 'wasm32-unknown-unknown';
/** The examples of crates/modules that pkg/ loads, with the names of their files. */
const PACKAGE = {
  advisor: 'fanin_advisor',
  engine: 'fanin',
  import: 'fanin_import',
  paste: 'fanin_paste',
  tpch: 'fanin_tpch',
  zones: 'fanin_zones',
};
// LLVM's own limits (275 and 325) copy allocation and clean-up everywhere, which makes the code slow to compile and a
// fifth larger. Optimising the kernels for size instead would turn vectorisation off.
// Browsers unroll hot loops themselves, so unrolled copies would only lengthen the download.
const LIMITS = ['inline-threshold=15', 'inlinehint-threshold=60', 'unroll-runtime=false', 'unroll-allow-partial=false'].map(
  (limit) => `-Cllvm-args=-${limit}`,
);
const LESS_INLINING = ['--config', `target.${WASM}.rustflags = ${JSON.stringify(LIMITS)}`];
/** Every quick build names both packages, so that Cargo gives their dependencies the same features. */
const QUICK = ['--package', 'fanin-modules', '--package', 'fanin-web', '--target', WASM, '--profile', 'quick', ...LESS_INLINING];

/**
 * Where a grade's modules and bindings are left.
 * @param {Grade} grade
 * @param {'package' | 'page' | 'contract'} part
 */
export const bindings = (grade, part) => resolve(ROOT, 'target/bindings', grade, part);

/** @type {Promise<void> | undefined} */
let bindgenBuilt;
const buildBindgen = () => (bindgenBuilt ??= cargo('build', ['--package', 'fanin-bindgen', '--profile', 'tool']));

/**
 * @param {string} module
 * @param {string} directory
 * @param {string} name
 * @param {string[]} flags
 */
async function bind(module, directory, name, ...flags) {
  await buildBindgen();
  await run(resolve(TARGET, 'tool/fanin-bindgen'), [module, directory, name, ...flags]);
}

/**
 * Works on a module that Cargo has built, unless that was done since the module and this file last changed.
 * @param {string} file Below Cargo's directory for wasm.
 * @param {string} stamp
 * @param {(module: string) => Promise<void>} work
 */
async function whenChanged(file, stamp, work) {
  const module = resolve(TARGET, WASM, file);
  const changedAt = (/** @type {string} */ path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt(stamp) > Math.max(changedAt(module), changedAt(fileURLToPath(import.meta.url)))) return;
  await work(module);
  writeFileSync(stamp, '');
}

/**
 * @param {string} file
 * @param {string} directory
 * @param {string} name
 */
const bindQuickly = (file, directory, name) =>
  whenChanged(`quick/${file}`, resolve(directory, `${name}.stamp`), (module) => bind(module, directory, name));

const examples = Object.keys(PACKAGE).flatMap((example) => ['--example', example]);

async function compileQuickly() {
  await Promise.all([buildBindgen(), cargo('build', [...QUICK, '--bins', ...examples])]);
  await Promise.all([
    bindQuickly('fanin-web.wasm', bindings('quick', 'page'), 'fanin-web'),
    ...Object.entries(PACKAGE).map(([example, name]) => bindQuickly(`examples/${example}.wasm`, bindings('quick', 'package'), name)),
  ]);
}

const RELEASE = ['--package', 'fanin-modules', '--features', 'split', '--target', WASM, '--profile', 'wasm', ...LESS_INLINING];
const FOR_SPEED = ['-O2', '--low-memory-unused'];
const FOR_SPLITTER = ['--', '-Clink-arg=--emit-relocs'];

async function releasePackage() {
  const directory = bindings('release', 'package');
  const others = Object.entries(PACKAGE).filter(([example]) => example !== 'engine');
  const finish = (/** @type {string[]} */ [example, name]) =>
    whenChanged(`wasm/examples/${example}.wasm`, resolve(directory, `${name}.stamp`), async (module) => {
      await bind(module, directory, name);
      await optimise(resolve(directory, `${name}_bg.wasm`), ...FOR_SPEED);
    });
  await cargo('rustc', [...RELEASE, '--example', 'engine', ...FOR_SPLITTER]);
  await Promise.all([
    whenChanged('wasm/examples/engine.wasm', resolve(directory, 'fanin.stamp'), (module) => splitEngine(module, directory)),
    cargo('build', [...RELEASE, ...others.flatMap(([example]) => ['--example', example])]).then(() => Promise.all(others.map(finish))),
  ]);
}

/**
 * Cuts off what only the entries of `on_demand!` reach (src/runtime/on_demand.rs).
 * @param {string} module
 * @param {string} directory
 */
async function splitEngine(module, directory) {
  const [unbound, loader] = [resolve(directory, 'fanin.wasm'), resolve(directory, '__wasm_split.js')];
  await run('wasm-split-cli', [module, directory, '--out-name', 'fanin']);
  await bind(unbound, directory, 'fanin', '--split');
  rmSync(unbound);
  writeFileSync(loader, `import { fetchWasm as fetch } from '../compile.js';\n${readFileSync(loader)}`);
  await Promise.all(['fanin_bg.wasm', 'split_on_demand.wasm'].map((file) => optimise(resolve(directory, file), ...FOR_SPEED)));
}

/** Two modules: what the first picture needs, and the rest. */
async function releasePage() {
  const page = ['--package', 'fanin-web', '--features', 'split', '--target', WASM, '--profile', 'page'];
  await cargo('rustc', [...page, ...FOR_SPLITTER]);
  const directory = bindings('release', 'page');
  await whenChanged('page/fanin-web.wasm', resolve(directory, 'fanin-web.stamp'), async (module) => {
    rmSync(directory, { recursive: true, force: true });
    // It follows the relocations from the entries in web/src/deferred.rs.
    await run('wasm-split-cli', [module, directory, '--out-name', 'fanin-web']);
    await bind(resolve(directory, 'fanin-web.wasm'), directory, 'fanin-web', '--split');
    await Promise.all(['fanin-web_bg.wasm', 'split_deferred.wasm'].map((file) => optimise(resolve(directory, file), '-Oz')));
  });
}

/**
 * @param {string} module
 * @param {string[]} flags
 */
async function optimise(module, ...flags) {
  const rewrite = (/** @type {string[]} */ ...passes) => run('wasm-opt', [...passes, '--strip-debug', module, '-o', module]);
  await rewrite(...flags, '--one-caller-inline-max-function-size', '20', '--reorder-functions-by-name');
  writeFileSync(module, withNamesInOrder(readFileSync(module)));
  await rewrite('--reorder-functions-by-name');
}

/** @param {Grade} grade */
export async function compile(grade) {
  if (grade === 'quick') await compileQuickly();
  // Side by side, since each ends in minutes on one core.
  else await Promise.all([buildBindgen(), releasePackage(), releasePage()]);
}

/** The module of tests/wasm. */
export async function compileContract() {
  await cargo('build', [...QUICK, '--example', 'contract']);
  await bindQuickly('examples/contract.wasm', bindings('quick', 'contract'), 'contract');
}
