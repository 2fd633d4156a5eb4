// Where this version of the page finds its own copy of the npm package.

/* global FILES */

/**
 * The address of a file of `pkg/`. The directory is named after its contents, so a page never meets another version's engine.
 * @param {string} file
 */
export function packageUrl(file) {
  return new URL(FILES.package + file, document.baseURI).href;
}

/** @type {(file: string, name: string, values: unknown[]) => Promise<unknown>} */
export async function callPackage(file, name, values) {
  return (await import(packageUrl(file)))[name](...values);
}
