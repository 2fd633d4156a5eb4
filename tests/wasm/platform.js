// What pkg/coordinator.js gives the host, but with workers that load the test runner's module.

/**
 * @param {WebAssembly.Module} module
 * @param {number} doomed How many workers throw at their first message before one works.
 */
export function platform(module, doomed) {
  const source = `
    import { initSync, serveParent } from '${self.origin}/wasm-bindgen-test';
    self.onmessage = ({ data: { role, module, isDoomed } }) => {
      if (isDoomed) throw new Error('doomed');
      initSync({ module });
      serveParent(role);
    };`;
  const script = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  return {
    cores: 2,
    allows: () => true,
    /** @param {string} role */
    startWorker(role) {
      const worker = new Worker(script, { type: 'module' });
      worker.postMessage({ role, module, isDoomed: doomed-- > 0 });
      return worker;
    },
  };
}
