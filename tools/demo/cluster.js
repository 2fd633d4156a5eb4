// Four shards in a PostgreSQL server of their own, on loopback, for the demo, the browser tests and the benchmarks.

import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';

export const SHARDS = ['shard1', 'shard2', 'shard3', 'shard4'];
/** As `orders.sql` has it. */
export const ROWS_PER_SHARD = 250_000;

const NOBODY = 65534;

/** @param {string} name */
export const demoScript = (name) => readFileSync(new URL(name, import.meta.url), 'utf8');

/** Starts a server with the demo's rows. Other users share loopback, so its roles have passwords. */
export async function startCluster() {
  const bin = process.env.FANIN_POSTGRES_BIN;
  if (!bin) throw new Error("FANIN_POSTGRES_BIN does not name PostgreSQL's programs");
  const port = await freePort();
  const directory = mkdtempSync(path.join(tmpdir(), 'fanin-demo-'));
  const [ownerPassword, password] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];
  const passfile = path.join(directory, 'pgpass');
  writeFileSync(passfile, `127.0.0.1:${port}:*:reader:${password}\n`, { mode: 0o600 });
  writeFileSync(path.join(directory, 'owner'), ownerPassword);
  // PostgreSQL refuses to run as root.
  const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (owner) chownSync(directory, NOBODY, NOBODY);

  /** @type {(program: string, ...args: string[]) => void} */
  const administer = (program, ...args) =>
    void execFileSync(path.join(bin, program), ['-D', 'data', ...args], { cwd: directory, stdio: 'pipe', ...owner });
  /** @type {(database: string, input: string, ...args: string[]) => string} */
  const psql = (database, input, ...args) => {
    const url = `postgres://postgres@127.0.0.1:${port}/${database}`;
    const env = { PGPASSWORD: ownerPassword };
    return execFileSync(path.join(bin, 'psql'), ['-XqAt', '-v', 'ON_ERROR_STOP=1', ...args, url], { input, env, encoding: 'utf8' });
  };
  let isRunning = false;
  const close = () => {
    if (isRunning) administer('pg_ctl', '-m', 'immediate', '-w', 'stop');
    isRunning = false;
    rmSync(directory, { recursive: true, force: true });
  };
  process.once('exit', close);

  administer('initdb', '-U', 'postgres', '-A', 'scram-sha-256', '--pwfile=owner', '--locale=C', '-E', 'UTF8', '--no-sync');
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off -c jit=off`;
  administer('pg_ctl', '-w', '-l', 'log', '-o', settings, 'start');
  isRunning = true;
  psql('postgres', `CREATE ROLE reader LOGIN PASSWORD '${password}'`);
  for (const number of SHARDS.keys()) {
    psql('postgres', demoScript('shard.sql'), '-v', `shard=${number + 1}`, '-v', `rows=${ROWS_PER_SHARD}`);
  }

  const url = (/** @type {string} */ shard) => `postgres://reader@127.0.0.1:${port}/${shard}`;
  const env = { ...process.env, PGPASSFILE: passfile, PGPASSWORD: '' };
  const admin = { port, password: ownerPassword, url: (/** @type {string} */ database) => `postgres://postgres@127.0.0.1:${port}/${database}` };
  return { url, env, password, admin, psql, close };
}

/**
 * Starts `fanin serve` with a cluster's shards. Its `address` has the token.
 * @param {string} fanin
 * @param {Awaited<ReturnType<typeof startCluster>>} cluster
 * @param {string[]} args
 */
export async function serveCluster(fanin, { url, env }, args) {
  const shards = SHARDS.flatMap((shard) => ['--shard', `${shard}=${url(shard)}`]);
  const server = spawn(fanin, ['serve', ...shards, ...args], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  await once(server, 'spawn');
  process.once('exit', () => server.kill());
  for await (const address of createInterface(server.stdout)) return { address, close: () => void server.kill() };
  throw new Error('fanin serve did not start');
}

async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (listener.address());
  await once(listener.close(), 'close');
  return port;
}
