// The parts of a script that its directives mark: those that are folded away, and the one that a challenge lets you edit.

import { codeFolding, foldEffect, foldKeymap } from '@codemirror/language';
import { EditorState } from '@codemirror/state';
import { Decoration, EditorView, keymap } from '@codemirror/view';

export const folding = [codeFolding({ placeholderText: 'show' }), keymap.of(foldKeymap)];

/**
 * The effects that fold all from each `@fold` to its `@endfold`.
 * @param {string} text
 */
export function folds(text) {
  const effects = [];
  let from;
  for (const { 0: line, 1: isEnd, index } of text.matchAll(/^-- @(end)?fold\b.*$/gm)) {
    if (isEnd && from !== undefined) effects.push(foldEffect.of({ from, to: index + line.length }));
    from = isEnd ? undefined : index + line.length;
  }
  return effects;
}

/**
 * The lines between `@edit` and `@endedit`. A teacher's copy has none, since all of it may be edited.
 * @param {string} text
 */
export function editablePart(text) {
  const [start, to] = [/^-- @edit\b.*\n/m.exec(text), text.lastIndexOf('\n-- @endedit')];
  const from = start ? start.index + start[0].length : Infinity;
  return from <= to && !/^-- @solution\b/m.test(text.slice(0, from) + text.slice(to)) ? { from, to } : undefined;
}

const editableLine = Decoration.line({ class: 'editable' });

/**
 * Keeps the user's changes inside that part.
 * @param {import('@codemirror/state').AnnotationType<unknown>} exempt Marks a change that may touch the rest.
 */
export function lock(exempt) {
  const partOf = (/** @type {EditorState} */ state) => editablePart(`${state.doc}`) ?? { from: 0, to: state.doc.length };
  const filter = EditorState.transactionFilter.of((change) => {
    const part = partOf(change.startState);
    let isInside = true;
    change.changes.iterChangedRanges((from, to) => (isInside &&= from >= part.from && to <= part.to));
    return isInside || change.annotation(exempt) ? change : [];
  });
  const marks = EditorView.decorations.compute(['doc'], (state) => {
    const [first, last] = Object.values(partOf(state)).map((offset) => state.doc.lineAt(offset).number);
    return Decoration.set(Array.from({ length: last - first + 1 }, (_, at) => editableLine.range(state.doc.line(first + at).from)));
  });
  const selectPart = (/** @type {EditorView} */ view) => {
    const { from, to } = partOf(view.state);
    view.dispatch({ selection: { anchor: from, head: to } });
    return true;
  };
  return [filter, marks, keymap.of([{ key: 'Mod-a', run: selectPart }])];
}
