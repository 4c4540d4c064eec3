// Choosing some rows of a list. A tick counts only while its row is on the page.
import {html} from '../lit/lit-html.js';
import {redraw} from '../core/redraw.js';

const ids = new Set();

export const clearTicks = () => ids.clear();
export const ticked = rows => rows.filter(row => ids.has(row.id));

export const tickBox = (row, label) => html`
  <input type="checkbox" aria-label=${label} .checked=${ids.has(row.id)} @change=${event => tick(row.id, event.target.checked)}>`;

function tick(id, checked) {
  if (checked) ids.add(id);
  else ids.delete(id);
  redraw();
}
