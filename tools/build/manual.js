// The manual as pages of the site. Each of its scripts has a link that opens it in the playground.

import { readdirSync, readFileSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { Marked } from 'marked';
import { gfmHeadingId } from 'marked-gfm-heading-id';
import { ROOT } from './programs.js';

const PARTS = { using: 'Using fanin', reference: 'Reference', internals: 'How it works' };
/** Its scripts need servers that the playground cannot assume. */
const NEEDS_SERVERS = 'docs/using/real-servers.md';

/** @param {string} file */
const read = (file) => readFileSync(resolve(ROOT, file), 'utf8');

/** @param {string} part */
const filesOf = (part) => readdirSync(resolve(ROOT, 'docs', part)).flatMap((name) => (name.endsWith('.md') ? [`docs/${part}/${name}`] : []));

/** @param {string} file */
const titleOf = (file) => read(file).match(/^# (.*)$/m)?.[1] ?? file;

/** Where a file of the checkout is in the site. @param {string} file */
const placeOf = (file) => `manual/${file.replace(/^docs\//, '').replace(/\.md$/, '.html')}`;

/** @param {import('./directory.js').Site} site */
export function addManual(site) {
  const files = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...Object.keys(PARTS).flatMap(filesOf)];
  const list = (/** @type {string[]} */ members) => members.map((file) => `- [${titleOf(file)}](${file})`).join('\n');
  const parts = Object.entries(PARTS).map(([part, heading]) => `## ${heading}\n${list(filesOf(part))}`);
  const index = ['# The manual', list(files.slice(0, 3)), ...parts].join('\n\n');
  site.add(placeOf('index.md'), page(site, 'index.md', index, files));
  for (const file of files) site.add(placeOf(file), page(site, file, read(file), files));
  site.add('manual/manual.css', read('web/styles/manual.css'));
}

/**
 * @param {import('./directory.js').Site} site Takes the page's pictures.
 * @param {string} file
 * @param {string} markdown
 * @param {string[]} files Those that have a page.
 */
function page(site, file, markdown, files) {
  const from = (/** @type {string} */ place) => posix.relative(posix.dirname(placeOf(file)), place);
  const beside = (/** @type {string} */ path) => posix.join(posix.dirname(file), path);
  // A script that makes no table of its own goes on from the README's.
  const scenario = read('README.md').match(/```sql\n(.*?)```/s)?.[1];
  const marked = new Marked(gfmHeadingId(), {
    walkTokens(token) {
      if (token.type !== 'image') return;
      token.href = from(site.add(placeOf(beside(token.href)), readFileSync(resolve(ROOT, beside(token.href)))));
    },
    renderer: {
      link({ href, tokens }) {
        const [[path, anchor], text] = [href.split('#'), this.parser.parseInline(tokens)];
        if (!path || URL.canParse(href)) return false;
        // The site has no source files to link to.
        return files.includes(beside(path)) ? `<a href="${from(placeOf(beside(path)))}${anchor ? `#${anchor}` : ''}">${text}</a>` : text;
      },
      code(token) {
        if (token.lang !== 'sql' || file === NEEDS_SERVERS) return false;
        const script = `${token.text.includes('CREATE ') ? '' : scenario}${token.text}\n`;
        const link = `<a href="${from('index.html')}#sql=${encodeURIComponent(script)}">Open in the playground</a>`;
        return `${new Marked().parse(token.raw)}<p class="open">${link}</p>`;
      },
    },
  });
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markdown.match(/^# (.*)$/m)?.[1]} · fanin</title><link rel="stylesheet" href="${from('manual/manual.css')}"><link rel="icon" href="data:,">
<nav><a href="${from('index.html')}">fanin</a><a href="${from(placeOf('index.md'))}">The manual</a></nav>
<main>${marked.parse(markdown)}</main></html>`;
}
