// One group of parked messages: its members, and what differs between them.
import {html, nothing} from '../lit/lit-html.js';
import {linkHere, parameters} from '../core/address.js';
import {causeMeaning, causeName} from '../core/causes.js';
import {read} from '../core/data.js';
import {exchangeName, number, plural, shortError} from '../core/format.js';
import {button, card, facts, heading, keyLink, messageLink, muted, past} from '../parts/bits.js';
import {groupKey, groupTitle} from '../parts/groups.js';
import {list} from '../parts/list.js';
import {mendGroup} from '../parts/mend.js';
import {discardGroup, discardMessage, discardTicked, replayGroup, replayMessage, replayTicked} from '../parts/parked-actions.js';
import {tickBox, ticked} from '../parts/ticks.js';

export function groupPage() {
  const {cause, subscription, exchange, pattern = '', text, after} = parameters();
  const source = read('group', {...groupKey(parameters()), text, after});
  const {group, counting} = source.data ?? {};
  const uncounted = !group || counting;
  const chosen = ticked(group ? source.data.items : []);
  return html`
    ${heading(`Parked: ${causeName(cause)}`, causeMeaning(cause), [
      button('Replay all', () => replayGroup(group, text), 'primary', uncounted),
      button('Mend all…', () => mendGroup(group, text), '', uncounted),
      button('Discard all', () => discardGroup(group, text), 'danger', uncounted),
    ])}
    <div id="group">${card('What they have in common', facts([
      ['Error', html`<span class="error mono">${groupTitle(group ?? {pattern, values: []})}</span>`],
      ['What differs', html`<div class="differences">${group ? differences(group) : nothing}</div>`],
      ['Containing', text && html`<span class="mono">${text}</span> <a href=${linkHere({text: null, after: null})}>Show all</a>`],
      ['Subscription', subscription],
      ['Exchange', exchangeName(exchange)],
    ]))}</div>
    ${list({
      name: 'members',
      title: group ? plural(group.count, 'message') : 'Messages',
      note: counting ? 'so far; still counting…' : 'oldest first',
      source,
      key: row => row.id,
      tools: [
        button('Replay ticked', () => replayTicked(chosen, group), '', chosen.length === 0),
        button('Discard ticked', () => discardTicked(chosen, group), 'danger', chosen.length === 0),
      ],
      columns: [
        ['Tick', row => tickBox(row, `Tick ${row.messageId ?? row.id}`), 'tick'],
        ['Message', row => [messageLink(row.messageId, {parked: row.id}), html`<span class="origin">${shortError(row.error)}</span>`], 'main'],
        ['Keys', row => [keyLink(row.orderingKey), html`<span class="origin">${row.routingKey}</span>`], 'medium'],
        ['Parked', row => past(row.parkedAt), 'narrow'],
      ],
      actions: row => [button('Replay', () => replayMessage(row)), button('Discard', () => discardMessage(row), 'danger')],
      empty: after === undefined ? 'No message of this group is parked any more.' : 'There are no more.',
      paged: true,
    })}`;
}

/** Each value that only some members have, as a link to those. The words around it tell it from other numbers. */
function differences({pattern, values}) {
  const words = pattern.split('#');
  const chips = values.flatMap((counts, place) => Object.keys(counts).length < 2 ? [] : Object.entries(counts).map(([value, count]) => html`
    <a class="pill" href=${linkHere({text: words[place] + value + (words[place + 1] ?? ''), after: null})}>
      ${value} ${muted(`× ${number(count)}`)}
    </a>`));
  if (chips.length > 0) return chips;
  return muted(values.some(counts => Object.keys(counts).length === 0) ? 'Only numbers or ids.' : 'Nothing in the error’s first line.');
}
