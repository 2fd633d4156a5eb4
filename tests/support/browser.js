// Servers and a Chromium for the API tests and the benchmarks. Everything listens on loopback, on a free port.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { chromium } from '@playwright/test';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const FANIN = process.env.FANIN ?? path.join(ROOT, 'target/release/fanin');

/** `./dev test` points this at the quick build, unless a suite needs the released one. */
const BUILD = path.resolve(ROOT, process.env.FANIN_BUILD ?? '.');
export const PKG = path.join(BUILD, 'pkg');
export const DIST = path.join(BUILD, 'dist');

/** Keeps Chromium from calling home. */
export const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];

/** Keeps Firefox from calling home. */
export const QUIET_PREFERENCES = {
  'app.normandy.enabled': false,
  'app.update.disabledForTesting': true,
  'browser.newtabpage.enabled': false,
  'browser.region.update.enabled': false,
  'browser.safebrowsing.update.enabled': false,
  'browser.startup.homepage_override.mstone': 'ignore',
  'datareporting.policy.dataSubmissionEnabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  // The tests' servers go by their addresses.
  'network.dns.disabled': true,
};

/** @type {{ [extension: string]: string }} */
const MEDIA_TYPES = { '.css': 'text/css', '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };

export function launchChromium() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: QUIET_FLAGS });
}

/**
 * A plain static host, with an empty page at `/`.
 * @param {{ [prefix: string]: string }} mounts The directory behind each path prefix, relative to the checkout.
 * @param {{ headers?: object, mediaTypes?: typeof MEDIA_TYPES }} [options]
 */
export async function serveStatic(mounts, { headers = {}, mediaTypes = MEDIA_TYPES } = {}) {
  const server = createServer(async (request, response) => {
    // Parsing the address removes every "..".
    const { pathname } = new URL(request.url ?? '', 'http://localhost');
    if (pathname === '/')
      return response.writeHead(200, { ...headers, 'content-type': 'text/html' }).end('<!doctype html>');
    const prefix = Object.keys(mounts).find((prefix) => pathname.startsWith(prefix));
    const file = prefix && path.join(path.resolve(ROOT, mounts[prefix]), pathname.slice(prefix.length));
    const body = file && (await readFile(file).catch(() => undefined));
    const type = mediaTypes[path.extname(pathname)] ?? 'application/octet-stream';
    response.writeHead(body ? 200 : 404, { ...headers, 'content-type': type }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, close: () => void server.close().closeAllConnections() };
}

/** @param {string[]} flags */
export function startFaninServe(...flags) {
  return startServing(FANIN, flags, ROOT);
}

/**
 * @param {string} command
 * @param {string[]} flags
 * @param {string} cwd
 */
export async function startServing(command, flags, cwd) {
  const port = flags.includes('--port') ? [] : ['--port', '0'];
  const server = spawn(command, ['serve', ...port, ...flags], { cwd, stdio: ['ignore', 'pipe', 'ignore'] });
  await once(server, 'spawn');
  const ended = once(server, 'exit');
  const close = async () => void (server.kill('SIGKILL'), await ended);
  for await (const url of createInterface(server.stdout)) return { url, pid: server.pid, close };
  throw new Error(`${command} serve printed no address`);
}
