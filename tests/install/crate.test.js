// What `cargo package` made, as the library of a program outside the checkout.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/browser.js';
import { project } from './project.js';

const read = (file) => readFileSync(path.join(ROOT, file), 'utf8');

test('the example runs against the packaged crates', () => {
  const [, version] = read('Cargo.toml').match(/^version = "(.*)"/m);
  const crates = ['fanin', 'fanin-advisor', 'fanin-course', 'fanin-import', 'fanin-model', 'fanin-paste', 'fanin-pgbench', 'fanin-syntax', 'fanin-tpch'];
  const program = project({
    // The same versions and profile as the checkout's, so that the dependencies need not be compiled again.
    // fanin itself must be, and one small query is not worth optimising it for.
    'Cargo.lock': read('Cargo.lock'),
    'Cargo.toml': `[package]\nname = "program"\nedition = "2024"
      [dependencies]\nfanin = "${version}"\nfutures = { version = "0.3", default-features = false, features = ["executor"] }
      [patch.crates-io]\n${crates.map((name) => `${name} = { path = "${name}-${version}" }`).join('\n')}
      ${read('Cargo.toml').match(/\[profile\.dev\].*?(?=\[profile\.release)/s)[0].replace(/^fanin\..*/m, '')}\n[workspace]`,
  });
  const packages = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target', 'package');
  for (const name of crates) program.run('tar', '-xzf', path.join(packages, `${name}-${version}.crate`));
  program.write('src/main.rs', readFileSync(path.join(program.directory, `fanin-${version}/docs/examples/sharded_sum.rs`)));
  const [, sync, async] = program.run('cargo', 'run', '--quiet').match(/^async off: 50005000 in (\d+) ms.*async on: 50005000 in (\d+) ms/s);
  assert.ok(async < sync / 2, `${async} ms against ${sync} ms, simulated`);
});
