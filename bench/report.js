// Statistics and printing.

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {number[]} values */
export function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** @param {number} ratio */
export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}x`;

/** @param {number} share */
export const percent = (share) => `${(share * 100).toFixed(1)}%`;

/**
 * Prints a Markdown table. Numbers are milliseconds.
 * @param {string[]} header
 * @param {(string | number)[][]} rows
 */
export function table(header, rows) {
  const text = (/** @type {string | number} */ cell) =>
    typeof cell === 'number' ? cell.toFixed(cell < 100 ? 1 : 0) : cell;
  const lines = [header, ...rows.map((row) => row.map(text))];
  const widths = header.map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  for (const line of lines) {
    console.log(
      `| ${line.map((cell, at) => (at ? cell.padStart(widths[at]) : cell.padEnd(widths[at]))).join(' | ')} |`,
    );
  }
  console.log();
}

/**
 * @param {string} goal
 * @param {string} reached
 * @param {boolean} isMet
 */
export function target(goal, reached, isMet) {
  console.log(`${isMet ? 'met   ' : 'MISSED'}  ${goal}: ${reached}`);
}
