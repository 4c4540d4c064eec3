// The messages that were kept after they were sent.
import {html} from '../lit/lit-html.js';
import {keyed} from '../lit/directives/keyed.js';
import {go, link, parameters} from '../core/address.js';
import {read} from '../core/data.js';
import {destination} from '../core/format.js';
import {button, heading, keyLink, messageLink, past} from '../parts/bits.js';
import {list} from '../parts/list.js';
import {resend} from '../parts/resend.js';

export function sentPage({outboxes}) {
  const {since, before, orderingKey, types, exchange, after} = parameters();
  const filter = {since, before, orderingKey, types, exchange};
  const source = read('sent', {...filter, after}, 5000);
  return [
    heading('Sent', 'An outbox can keep what it has sent, to send it again: to everyone, or to one subscription.',
      button('Send these again…', () => resend(filter, outboxes), 'primary', !source.data?.items.length)),
    keyed(JSON.stringify(filter), filterForm(filter)),
    list({
      name: 'sent',
      title: 'Kept messages',
      note: 'oldest first',
      source,
      key: row => row.id,
      columns: [
        ['Message', row => messageLink(row.messageId), 'main'],
        ['Went to', destination, 'main'],
        ['Ordering key', row => keyLink(row.orderingKey), 'wide'],
        ['Sent', row => past(row.sentAt), 'narrow'],
      ],
      empty: 'None is found. Messages are kept only by a relay with the option keepSent (keep-sent in the sidecar).',
      paged: true,
    }),
  ];
}

const filterForm = filter => html`
  <form id="filter" class="card" @submit=${apply}>
    <label>Since <input name="since" type="datetime-local" value=${localTime(filter.since)}></label>
    <label>Before <input name="before" type="datetime-local" value=${localTime(filter.before)}></label>
    <label>Ordering key <input name="orderingKey" value=${filter.orderingKey ?? ''}></label>
    <label>Types or routing keys <input name="types" placeholder="one, another" value=${filter.types ?? ''}></label>
    <label>Exchange <input name="exchange" value=${filter.exchange ?? ''}></label>
    <button>Filter</button>
  </form>`;

/** The address has times in UTC, so that a link means the same in every time zone. */
function apply(event) {
  event.preventDefault();
  const given = [...new FormData(event.target)].filter(([, value]) => value !== '');
  const value = (name, text) => event.target[name].type === 'text' ? text : new Date(text).toISOString();
  go(link('sent', Object.fromEntries(given.map(([name, text]) => [name, value(name, text)]))));
}

function localTime(time) {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? '' : new Date(date - 60000 * date.getTimezoneOffset()).toISOString().slice(0, 16);
}
