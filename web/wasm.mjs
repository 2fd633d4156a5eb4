// Compiles the page's Rust to two wasm modules: what the first picture needs, and the rest.

import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const WASM = 'wasm32-unknown-unknown';

const root = fileURLToPath(new URL('..', import.meta.url));
export const bindings = resolve(root, 'target/page-bindings');
export const pageWasm = resolve(bindings, 'fanin-web_bg.wasm');
export const deferredWasm = resolve(bindings, 'split_deferred.wasm');

/**
 * @param {string} program
 * @param {string[]} args
 */
function run(program, ...args) {
  execFileSync(program, args, { cwd: root, stdio: 'inherit' });
}

/** @param {boolean} isQuick */
export function buildWasm(isQuick) {
  const [profile, directory] = isQuick ? ['dev', 'debug'] : ['page', 'page'];
  // Leptos then compiles its view code once, rather than for every closure and every shape of element.
  const erased = isQuick ? [] : ['--config', `target.${WASM}.rustflags = ["--cfg", "erase_components"]`];
  const target = ['--package', 'fanin-web', '--target', WASM, '--profile', profile];
  run('cargo', 'rustc', '--locked', ...target, ...erased, '--', '-Clink-arg=--emit-relocs');
  const built = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', WASM, directory, 'fanin-web.wasm');
  rmSync(bindings, { recursive: true, force: true });
  // It follows the relocations from the entries in src/deferred.rs.
  run('wasm-split-cli', built, bindings, '--out-name', 'fanin-web');
  const kept = ['--keep-lld-exports', '--no-demangle', ...(isQuick ? ['--remove-name-section'] : [])];
  run('wasm-bindgen', '--target', 'web', '--no-typescript', ...kept, '--out-dir', bindings, resolve(bindings, 'fanin-web.wasm'));
  // Both flags leave the copies of a generic function alike and side by side, where gzip finds them. The names go last.
  const compressible = ['--one-caller-inline-max-function-size', '20', '--reorder-functions-by-name'];
  for (const module of isQuick ? [] : [pageWasm, deferredWasm]) run('wasm-opt', '-Oz', ...compressible, '--strip-debug', module, '-o', module);
}

/**
 * Has the splitter's loader take the second module from where the site keeps it, gzipped and under its hash.
 * @type {import('esbuild').Plugin}
 */
export const deferredLoader = {
  name: 'deferred-loader',
  setup(build) {
    build.onLoad({ filter: /__wasm_split\.js$/ }, ({ path }) => {
      const [loader, fetching] = [readFileSync(path, 'utf8'), 'fetch(new URL("./split_deferred.wasm", import.meta.url))'];
      if (!loader.includes(fetching)) throw new Error(`${path} no longer fetches its module as expected`);
      const site = JSON.stringify(resolve(root, 'web/js/site.js'));
      return { contents: `import { fetchWasm } from ${site};\n${loader.replace(fetching, 'fetchWasm(FILES.deferred)')}` };
    });
  },
};
