// A process's resident memory, as Linux reports it.

import { readFileSync, writeFileSync } from 'node:fs';

export const peakMegabytes = (/** @type {number | undefined} */ pid) => megabytes(pid, /^VmHWM:\s*(\d+)/m);
export const residentMegabytes = (/** @type {number | undefined} */ pid) => megabytes(pid, /^VmRSS:\s*(\d+)/m);

/**
 * @param {number | undefined} pid
 * @param {RegExp} line
 */
function megabytes(pid, line) {
  try {
    return Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(line)?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** The processes that a tab has to itself, its workers included. */
export class TabMemory {
  /** @param {number[]} pids */
  constructor(pids) {
    this.pids = pids;
    this.emptyMegabytes = this.peakMegabytes();
  }

  /** Chromium also starts a spare process, which stays small. */
  peakMegabytes() {
    return Math.max(...this.pids.map(peakMegabytes));
  }

  /** Lowers the high-water mark to what is resident now. */
  forgetPeak() {
    for (const pid of this.pids.filter((pid) => peakMegabytes(pid) > 0)) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  }
}
