// Runs the advisor, on a database of its own so that the page's stays free. `src/advice/job.rs` calls it.

import { giveFiles, keptFile } from './data.js';
import { packageUrl } from './package.js';

/**
 * @param {string} script
 * @param {import('../../pkg/advisor.js').AdviceOptions} wish Its files have only their names.
 * @param {AbortSignal} signal
 * @param {(kind: 'progress' | 'advice' | 'record', value: unknown) => void} tell
 */
export async function advise(script, wish, signal, tell) {
  /** @type {typeof import('../../pkg/index.js')} */
  const { Fanin, readText } = await import(packageUrl('index.js'));
  const workload = [];
  for (const { name, weight } of wish.workload) {
    const file = keptFile(name);
    const text = file && (await readText(file).catch(({ message }) => Promise.reject(new Error(`${name}: ${message}`))));
    workload.push({ name, weight, text });
  }
  const database = await Fanin.open();
  try {
    await giveFiles(database, script);
    /** @type {(kind: Parameters<typeof tell>[0]) => (value: unknown) => void} */
    const pass = (kind) => (value) => signal.aborted || tell(kind, value);
    const listeners = { onProgress: pass('progress'), onAdvice: pass('advice'), onRecord: pass('record') };
    pass('advice')(await database.advise(script, { ...wish, workload, signal, ...listeners }));
  } finally {
    await database.close();
  }
}
