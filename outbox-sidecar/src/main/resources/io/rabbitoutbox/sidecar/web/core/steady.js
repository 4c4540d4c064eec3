// Keeps the rows of a list where they are while someone may be aiming at one. Their contents stay live, a row that has
// gone keeps its place, and new rows wait until they are asked for.
import {redraw} from './redraw.js';

const lists = new Map();

/** Returns the rows to show, each as {key, item, gone}, and how many items are not among them. */
export function steadyRows(name, items, keyOf) {
  const fresh = new Map(items.map(item => [keyOf(item), item]));
  const shown = lists.get(name) ?? [];
  const rows = shown.length > 0 && mayBeAiming()
    ? shown.map(({key, item}) => ({key, item: fresh.get(key) ?? item, gone: !fresh.has(key)}))
    : [...fresh].map(([key, item]) => ({key, item, gone: false}));
  lists.set(name, rows);
  return {rows, added: fresh.size - rows.filter(row => !row.gone).length};
}

/** Lets every list show what is there now. */
export function releaseRows() {
  lists.clear();
  redraw();
}

/** A finger gives no sign of its aim, so on a touch screen the answer is always yes. */
const mayBeAiming = () =>
  matchMedia('(any-pointer: coarse)').matches
  || document.querySelector('main:hover, main :focus-visible, dialog[open]') !== null;
