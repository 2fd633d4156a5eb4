// What exists only once the build has run.

declare module 'fanin-web' {
  export default function start(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
}

/** For the page: where the build put things, relative to index.html. `runs` has a recorded run for each lesson's id. */
declare const FILES: { package: string; wasm: string; deferred?: string; styles: string; data: string; scripts: string; runs: { [id: string]: string } };

/** For the service worker: this version's name, and the hash of each of its files but index.html. */
declare const SITE: { version: string; isWatched: boolean; integrity: { [file: string]: string } };
