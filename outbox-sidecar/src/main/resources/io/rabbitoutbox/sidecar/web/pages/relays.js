// The relays of an outbox, and where they fail to publish.
import {html} from '../lit/lit-html.js';
import {refusalMeaning} from '../core/causes.js';
import {destination, number} from '../core/format.js';
import {future, heading, pill, reading} from '../parts/bits.js';
import {list} from '../parts/list.js';

export const relaysPage = ({outbox}) => [
  heading('Relays', 'A relay sends what is in the outbox to the broker. A standby takes over when an active one stops.'),
  list({
    name: 'relays',
    title: 'Running',
    source: reading(outbox.tables, 'database'),
    items: tables => tables.relays,
    key: relay => relay.name,
    columns: [
      ['Name', relay => relay.name, 'main'],
      ['Role', role, 'medium'],
      ['Partitions', relay => relay.partitions.map(partition => `#${partition}`).join(' ') || null, 'medium'],
    ],
    empty: 'No relay is running, so nothing is sent.',
  }),
  list({
    name: 'failing',
    title: 'Cannot be published',
    source: reading(outbox.tables, 'database'),
    items: tables => tables.failingDestinations,
    key: destination,
    columns: [
      ['Messages', failure => number(failure.messages), 'number'],
      ['Destination', destination, 'wide'],
      ['Cause', failure => html`${refusalMeaning(failure.error)}<span class="origin">${failure.error}</span>`, 'main'],
      ['Failed', failure => `${number(failure.attempts)} ×`, 'number'],
      ['Next attempt', failure => future(failure.nextAttemptAt), 'narrow'],
    ],
    empty: 'No message waits for another attempt.',
  }),
];

function role({connected, partitions}) {
  if (!connected) return pill('No broker', 'bad');
  return partitions.length > 0 ? pill('Active', 'good') : pill('Standby');
}
