// A workload's options, as the script that runs it.

/**
 * @typedef {object} WorkloadOptions
 * @property {{ text: string, name?: string, weight?: number }[]} scripts In pgbench's language.
 * @property {number} [clients]
 * @property {number} [seconds] Simulated.
 * @property {number} [transactions] For each client.
 * @property {number} [rate] In transactions a second.
 * @property {number} [maxTries]
 * @property {number} [latencyLimit] In milliseconds.
 * @property {boolean} [continueOnError]
 * @property {boolean} [connected] Whether connecting to a shard takes no time.
 * @property {number | bigint} [seed]
 * @property {{ [name: string]: string | number | boolean }} [variables]
 *
 * @typedef {{ tps: number, transactions: number, failed: number, retried: number, retries: number, skipped: number,
 *   late: number, latency_ms: { mean: number, stddev: number, p50: number, p95: number, p99: number, max: number } }} Outcomes
 *
 * @typedef {Outcomes & { scripts: (Outcomes & { name: string, weight: number })[], bottleneck: string,
 *   [field: string]: any }} Workload
 */

/** @type {{ [option: string]: string }} */
const FLAGS = {
  clients: 'client',
  seconds: 'time',
  transactions: 'transactions',
  rate: 'rate',
  maxTries: 'max-tries',
  latencyLimit: 'latency-limit',
  seed: 'seed',
};

/** One argument of a backslash command, whatever it holds. */
const quoted = (/** @type {string} */ text) => `'${text.replace(/[\\']/g, '\\$&').replaceAll('\n', '\\n')}'`;

/** @param {WorkloadOptions} options */
export function workloadScript({ scripts, variables = {}, continueOnError, connected, ...others }) {
  if (!Array.isArray(scripts) || scripts.some((script) => typeof script?.text !== 'string' || /\\endscript/.test(script.text))) {
    throw new TypeError('scripts must be an array of objects, each with a pgbench script as its text');
  }
  const named = scripts.map((script, at) => ({ ...script, name: String(script.name ?? `script ${at + 1}`) }));
  if (new Set(named.map(({ name }) => name)).size < named.length) throw new TypeError('two scripts have one name');
  const given = Object.entries(others).filter(([, value]) => value !== undefined);
  const unknown = given.find(([option]) => !Object.hasOwn(FLAGS, option));
  if (unknown) throw new TypeError(`a workload has no option ${unknown[0]}`);
  const flags = [
    ...named.map(({ name, weight = 1 }) => `--file=${name}@${weight}`),
    ...given.map(([option, value]) => `--${FLAGS[option]}=${value}`),
    ...Object.entries(variables).map(([name, value]) => `--define=${name}=${value}`),
    ...(continueOnError ? ['--continue-on-error'] : []),
    ...(connected ? ['--connected'] : []),
  ];
  const definitions = named.map(({ name, text }) => `\\script ${quoted(name)}\n${text}\n\\endscript\n`);
  return `${definitions.join('')}\\workload ${flags.map(quoted).join(' ')}`;
}
