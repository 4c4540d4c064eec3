// Groups of parked messages: how one is named, and the list of them.
import {html} from '../lit/lit-html.js';
import {link} from '../core/address.js';
import {causeMeaning, causeName} from '../core/causes.js';
import {read} from '../core/data.js';
import {exchangeName, number, shortError} from '../core/format.js';
import {button, past, pill} from './bits.js';
import {list} from './list.js';
import {discardGroup, replayGroup} from './parked-actions.js';

const VALUES_IN_TITLE = 3;

export const groupKey = ({cause, subscription, exchange, pattern}) => ({cause, subscription, exchange, pattern});
export const causePill = cause => pill(causeName(cause), 'warn', causeMeaning(cause));

/** The members' error, with a mark wherever they differ. */
export function groupTitle({pattern, values}) {
  const difference = counts => {
    const all = Object.keys(counts);
    if (all.length === 1) return all[0];
    return html`<mark>${all.length > 0 && all.length <= VALUES_IN_TITLE ? all.join(' or ') : 'varies'}</mark>`;
  };
  const [whole, short] = [pattern, shortError(pattern)].map(text => text.split('#'));
  const dropped = whole.length - short.length;
  return short.map((text, place) => place === 0 ? text : [difference(values[dropped + place - 1] ?? {}), text]);
}

/** With `text`, only the messages that contain it are counted and acted on. */
export function groupList({title, text, empty}) {
  const source = read('groups', {text});
  const {counting, more} = source.data ?? {};
  const partial = counting || more;
  const origin = ({subscription, exchange}) =>
    `${subscription === null ? 'The relay' : `Subscription ${subscription}`} · exchange ${exchangeName(exchange)}`;
  return list({
    name: 'groups',
    title,
    note: counting ? 'still counting…' : more ? 'the 100 largest; search to find the others' : '',
    source,
    items: data => data.groups,
    key: group => JSON.stringify(groupKey(group)),
    columns: [
      ['Messages', group => html`<strong>${number(group.count)}${partial ? '+' : ''}</strong>`, 'number'],
      ['Cause', group => causePill(group.cause), 'medium'],
      ['Error', group => html`
        <a class="error mono" href=${link('group', {...groupKey(group), text})}>${groupTitle(group)}</a>
        <span class="origin">${origin(group)}</span>`, 'main'],
      ['Latest', group => past(group.lastParkedAt), 'narrow'],
    ],
    // A count that may be too low cannot be confirmed. The group's own page counts it in full.
    actions: group => more ? html`<a class="button" href=${link('group', {...groupKey(group), text})}>Open</a>` : [
      button('Replay all', () => replayGroup(group, text), '', counting),
      button('Discard all', () => discardGroup(group, text), 'danger', counting),
    ],
    empty: counting ? 'Still counting…' : empty,
  });
}
