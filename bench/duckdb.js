// DuckDB-Wasm as a page would use it on a plain host: the single-threaded build, in its worker. Runs in the browser.

import { AsyncDuckDB, VoidLogger } from '@duckdb/duckdb-wasm';

export async function open() {
  const db = new AsyncDuckDB(new VoidLogger(), new Worker('/duckdb/duckdb-browser-eh.worker.js'));
  await db.instantiate(`${location.origin}/duckdb/duckdb-eh.wasm`);
  const connection = await db.connect();
  return {
    /** Runs a script, whose COPYs may read fanin's generated tables. @param {string} script */
    async load(script) {
      const generated = /'tpch:([\d.]+)\/(\w+)'/g;
      for (const [name, , table] of script.matchAll(generated)) {
        await db.registerFileBuffer(`${table}.csv`, await generate(name.slice(1, -1)));
      }
      await connection.query(script.replace(generated, "'$2.csv'"));
      await db.dropFiles();
    },

    /** @param {string} sql */
    async run(sql) {
      const start = performance.now();
      const table = await connection.query(sql);
      const ms = performance.now() - start;
      const columns = table.schema.fields.map(({ type }, at) =>
        Array.from(table.getChildAt(at) ?? [], (v) => text(v, type)),
      );
      return { ms, rows: columns[0].map((_, row) => columns.map((column) => column[row])) };
    },
  };
}

/** @param {string} name */
async function generate(name) {
  const wasm = await import(`${location.origin}/pkg/wasm/fanin_tpch.js`);
  await wasm.default();
  const file = wasm.TableFile.open(name);
  const pieces = [];
  for (let piece; (piece = file.next_piece());) pieces.push(piece);
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}

/**
 * @param {any} value
 * @param {any} type An Arrow type.
 */
function text(value, type) {
  if (value === null) return null;
  if (String(type).startsWith('Date')) return new Date(value).toISOString().slice(0, 10);
  return type.scale ? (Number(String(value)) / 10 ** type.scale).toFixed(type.scale) : String(value);
}
