// A card with a table. Each row has a fixed height and keeps its place, so that nothing moves under the pointer.
import {html, nothing} from '../lit/lit-html.js';
import {repeat} from '../lit/directives/repeat.js';
import {linkHere, parameters} from '../core/address.js';
import {releaseRows, steadyRows} from '../core/steady.js';
import {button, muted, whenKnown} from './bits.js';

/**
 * - `source` is read from the sidecar; `items` picks the list from its data, and `key` identifies an item.
 * - `columns` are [title, item => content, class]. `actions` gives an item's buttons.
 * - `empty` is what to say of an empty list, and `note` goes beside the title. `tools` are buttons above the rows.
 * - With `paged`, the data's `next` is the address's `after` of the following page.
 */
export function list({name, title, note, source, items = data => data.items, key, columns, actions, tools, empty, paged}) {
  const {rows, added} = steadyRows(name, source.data ? items(source.data) : [], key);
  const changed = source.data && (added > 0 || rows.some(row => row.gone));
  const content = () => rows.length === 0 ? html`<p class="empty">${empty}</p>` : table(rows, columns, actions);
  return html`
    <section class="card list" id=${name}>
      <header>
        <h2>${title} <span class="note">${note}</span></h2>
        <div class="actions">
          ${changed ? button(added > 0 ? `Show ${added} new` : 'Tidy up', releaseRows, 'update') : nothing}
          ${paged ? pager(source.data?.next) : nothing}
        </div>
      </header>
      ${tools ? html`<div class="actions start tools">${tools}</div>` : nothing}
      ${whenKnown(source, content)}
    </section>`;
}

const table = (rows, columns, actions) => html`
  <table>
    <thead>
      <tr>
        ${columns.map(([title, , style = '']) => html`<th scope="col" class=${style}>${title}</th>`)}
        ${actions ? html`<th scope="col" class="buttons"><span class="unseen">Actions</span></th>` : nothing}
      </tr>
    </thead>
    <tbody>${repeat(rows, row => row.key, row => tableRow(row, columns, actions))}</tbody>
  </table>`;

const tableRow = ({item, gone}, columns, actions) => html`
  <tr class=${gone ? 'gone' : ''}>
    ${columns.map(([title, content, style = '']) => html`
      <td class=${style} data-title=${title} @pointerenter=${showWholeText}>${content(item) ?? muted('–')}</td>`)}
    ${actions ? html`<td class="buttons"><div>${gone ? muted('No longer here') : actions(item)}</div></td>` : nothing}
  </tr>`;

function showWholeText({target: cell}) {
  cell.title = cell.scrollWidth > cell.clientWidth ? cell.innerText : '';
}

function pager(next) {
  const step = (text, after, possible) =>
    html`<a class="button" href=${possible ? linkHere({after}) : nothing} aria-disabled=${!possible}>${text}</a>`;
  return [step('First', null, parameters().after !== undefined), step('Next', next, next != null)];
}
