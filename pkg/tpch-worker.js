// The worker that answers a `TableGenerator`.

import { compile } from './compile.js';
import { serve } from './lifeline.js';
import { initSync, TableFile } from './wasm/fanin_tpch.js';

/** @type {TableFile} */
let table;

serve(async ({ name }) => {
  try {
    if (!table) initSync({ module: await compile(new URL('./wasm/fanin_tpch_bg.wasm', import.meta.url)) });
    if (name) table = TableFile.open(name);
    const piece = table.next_piece();
    const answer = { piece, rows_done: table.rows_done(), rows_expected: table.rows_expected() };
    self.postMessage(answer, { transfer: piece ? [piece.buffer] : [] });
  } catch (error) {
    self.postMessage({ error: String(error) });
  }
});
