// CodeMirror, behind the few calls that the page makes. Its colours are in `styles/editor.css`.

import { defaultKeymap, history, historyKeymap, isolateHistory } from '@codemirror/commands';
import { PostgreSQL, SQLDialect } from '@codemirror/lang-sql';
import { bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Annotation, EditorState, StateEffect, StateField } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers, MatchDecorator, ViewPlugin } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { completion } from './completion.js';
import { editablePart, folding, folds, lock } from './regions.js';

/** Marks a change that the page made, which need not be reported back to it. */
const fromPage = Annotation.define();

/** The stock dialect counts hundreds of unreserved words, such as `a` and `name`, as keywords. */
const dialect = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords: `all alter analyze and as asc between by case cast check copy create cross data default delete desc distinct
    drop else end except execute exists explain extract filter for foreign from full group hash having if ilike in index
    inner insert intersect interval into is join key lateral left like limit list not of offset on options or order outer
    over partition prepare primary range recursive reset right select server set show table then to truncate union unique
    update using vacuum values verbose view when where window with wrapper`.replace(/\s+/g, ' '),
});

/** Picks out directives and psql's commands, which SQL's grammar does not know. */
const directiveMatcher = new MatchDecorator({
  regexp: /(?<=^-- )@\w+|\\[a-z]+/g,
  decoration: Decoration.mark({ class: 'tok-directive' }),
});
const directives = ViewPlugin.define(
  (view) => ({
    marks: directiveMatcher.createDeco(view),
    /** @param {import('@codemirror/view').ViewUpdate} update */
    update(update) {
      this.marks = directiveMatcher.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

/** @type {import('@codemirror/state').StateEffectType<import('@codemirror/view').DecorationSet>} */
const setHighlights = StateEffect.define();
const highlighted = Decoration.mark({ class: 'selected-word' });
/** The words that belong to the selected plan nodes. An edit clears them. */
const highlights = StateField.define({
  create: () => Decoration.none,
  update: (marks, change) =>
    change.effects.find((effect) => effect.is(setHighlights))?.value ?? (change.docChanged ? Decoration.none : marks),
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  /** @type {EditorView} */
  #view;
  /** @type {import('@codemirror/state').Extension} */
  #extensions;
  #document = { opened: -1, id: '' };
  /** @type {Map<string, EditorState>} The documents that were left, by id and text. Each has its own undo history. */
  #left = new Map();
  #isUndoing = false;

  /**
   * @param {Element} parent
   * @param {(text: string, replaces: boolean) => void} onChange Also told whether the text before is worth a copy.
   * @param {() => void} onRun
   * @param {Parameters<typeof completion>[0]} listTables
   */
  constructor(parent, onChange, onRun, listTables) {
    const run = { key: 'Mod-Enter', run: () => (onRun(), true) };
    const leave = { key: 'Escape', run: () => (this.#view.contentDOM.blur(), true) };
    this.#extensions = [
      lineNumbers(),
      history(),
      bracketMatching(),
      dialect.language,
      syntaxHighlighting(classHighlighter),
      directives,
      highlights,
      folding,
      completion(listTables),
      EditorView.contentAttributes.of({ 'aria-label': 'SQL script', tabindex: '0' }),
      keymap.of([run, leave, ...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of((update) => {
        const typed = update.transactions.find((change) => change.docChanged && !change.annotation(fromPage));
        if (typed) onChange(update.state.doc.toString(), this.#replaces(typed));
      }),
    ];
    this.#view = new EditorView({ parent, extensions: this.#extensions });
  }

  /**
   * @param {number} opened Another number than last time makes it another document.
   * @param {string} id
   * @param {string} text
   */
  show(opened, id, text) {
    if (opened === this.#document.opened) return this.#setText(text);
    const { state } = this.#view;
    this.#left.set(`${this.#document.id} ${state.doc}`, state);
    [this.#document, this.#isUndoing] = [{ opened, id }, false];
    this.#view.setState(this.#left.get(`${id} ${text}`) ?? this.#opened(text));
    this.#scrollToStart(text);
  }

  /** @param {string} text */
  #opened(text) {
    const part = editablePart(text);
    const extensions = [part ? lock(fromPage) : [], this.#extensions];
    return EditorState.create({ doc: text, selection: { anchor: part?.to ?? 0 }, extensions }).update({ effects: folds(text) }).state;
  }

  /**
   * Whether a change wipes out most of the text, or starts to undo. The way back from either ends with a reload.
   * @param {import('@codemirror/state').Transaction} change
   */
  #replaces(change) {
    const wasUndoing = this.#isUndoing;
    this.#isUndoing = change.isUserEvent('undo');
    let removed = 0;
    change.changes.iterChangedRanges((from, to) => (removed += to - from));
    return removed > Math.max(1, change.startState.doc.length / 2) || (this.#isUndoing && !wasUndoing);
  }

  /**
   * Replaces only what differs, so that the cursor and the scroll stay put when a knob turns.
   * @param {string} text
   */
  #setText(text) {
    const old = this.#view.state.doc.toString();
    if (old === text) return;
    const shared = Math.min(old.length, text.length);
    let head = 0;
    while (head < shared && old[head] === text[head]) head++;
    let tail = 0;
    while (tail < shared - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const changes = { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
    this.#view.dispatch({ changes, annotations: [fromPage.of(true), isolateHistory.of('full')] });
    if (changes.insert.includes('\n')) this.#scrollToStart(text);
  }

  /**
   * A script opens at its top, or else at its editable part or at what follows its kept set-up.
   * @param {string} text
   */
  #scrollToStart(text) {
    const part = editablePart(text);
    this.#scrollTo(part?.from ?? text.indexOf('\n-- @keep') + 1, part ? 110 : 0);
  }

  /**
   * @param {number} line
   * @param {number} column
   * @param {string} message
   */
  markError(line, column, message) {
    const { state } = this.#view;
    const from = this.#offset(line, column);
    const to = state.wordAt(from + 1 > state.doc.length ? from : from + 1)?.to ?? Math.min(from + 1, state.doc.length);
    this.#view.dispatch(setDiagnostics(state, [{ from, to: Math.max(from, to), severity: 'error', message }]));
    this.#keepInView(from);
  }

  clearError() {
    this.#view.dispatch(setDiagnostics(this.#view.state, []));
  }

  /**
   * @param {number} line
   * @param {number} column
   */
  reveal(line, column) {
    const anchor = this.#offset(line, column);
    this.#view.focus();
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
  }

  /** @param {Uint32Array} places For each, the line and the column of its start, and then those of its end. */
  highlight(places) {
    const marks = [];
    for (let at = 0; at < places.length; at += 4) {
      const [from, to] = [this.#offset(places[at], places[at + 1]), this.#offset(places[at + 2], places[at + 3])];
      if (from < to) marks.push(highlighted.range(from, to));
    }
    if (marks.length === 0 && this.#view.state.field(highlights).size === 0) return;
    this.#view.dispatch({ effects: setHighlights.of(Decoration.set(marks, true)) });
    if (marks.length > 0) this.#keepInView(marks[0].from);
  }

  /** @param {(line: number, column: number) => void} listener Told where a click, or Alt+Enter, left the cursor. */
  onPoint(listener) {
    const tell = () => {
      const { doc, selection } = this.#view.state;
      const { number, from, text } = doc.lineAt(selection.main.head);
      if (selection.main.empty) listener(number, [...text.slice(0, selection.main.head - from)].length + 1);
    };
    this.#view.contentDOM.addEventListener('click', tell);
    this.#view.contentDOM.addEventListener('keydown', (event) => event.altKey && event.key === 'Enter' && tell());
  }

  /** @param {number} offset */
  #keepInView(offset) {
    const { scrollTop, clientHeight } = this.#view.scrollDOM;
    const { top, bottom } = this.#view.lineBlockAt(offset);
    if (top < scrollTop || bottom > scrollTop + clientHeight) this.#scrollTo(offset, clientHeight / 3);
  }

  /**
   * Scrolls only the editor, where CodeMirror's own way would also move the page.
   * @param {number} offset
   */
  #scrollTo(offset, margin = 0) {
    // After CodeMirror's next measurement, which moves the scroll to keep the old text still.
    this.#view.requestMeasure();
    requestAnimationFrame(() => {
      const { top } = this.#view.lineBlockAt(Math.min(offset, this.#view.state.doc.length));
      this.#view.scrollDOM.scrollTop = top - margin;
    });
  }

  /**
   * The engine counts characters from 1, and CodeMirror counts UTF-16 units from 0.
   * @param {number} line
   * @param {number} column
   */
  #offset(line, column) {
    const { doc } = this.#view.state;
    const { from, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    return from + [...text].slice(0, Math.max(0, column - 1)).join('').length;
  }
}
