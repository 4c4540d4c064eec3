// The relays of an outbox, and where they fail to publish.
import {html} from '../lit/lit-html.js';
import {refusalMeaning} from '../core/causes.js';
import {destination, exchangeName, number} from '../core/format.js';
import {pauseWords} from '../core/notices.js';
import {button, future, heading, pill, reading} from '../parts/bits.js';
import {pauseButton, retryAll} from '../parts/control-actions.js';
import {list} from '../parts/list.js';

const ROLES = {active: ['Active', 'good'], standby: ['Standby'], no_broker: ['No broker', 'bad'], paused: ['Paused', 'warn']};

/** The database looks at this many failed messages, and names this many destinations. */
const FAILURES_READ = 1000;
const DESTINATIONS_READ = 20;

export const relaysPage = ({outbox}) => [
  heading('Relays', 'A relay sends what is in the outbox to the broker. A standby takes over when an active one stops.', [
    pauseButton(null, outbox.tables?.relayPause, !outbox.tables),
    button('Retry all now', () => retryAll(null, 0), '', !outbox.tables?.failingDestinations.length),
  ]),
  list({
    name: 'relays',
    title: 'Running',
    note: outbox.tables?.relayPause && pauseWords(outbox.tables.relayPause),
    source: reading(outbox.tables, 'database'),
    items: tables => tables.relays,
    key: relay => relay.name,
    columns: [
      ['Host', relay => html`${relay.host ?? 'An unknown host'}<span class="origin">${relay.name}</span>`, 'main'],
      ['Role', relay => pill(...ROLES[relay.role]), 'medium'],
      ['Share of the keys', relay => share(relay, outbox.tables.relays), 'medium'],
    ],
    empty: 'No relay is running, so nothing is sent.',
  }),
  list({
    name: 'failing',
    title: 'Cannot be published',
    note: isCut(outbox.tables) ? 'only the oldest failures are counted; there may be more' : '',
    source: reading(outbox.tables, 'database'),
    items: tables => tables.failingDestinations,
    key: destination,
    columns: [
      ['Messages', failure => number(failure.messages) + (isCut(outbox.tables) ? '+' : ''), 'number'],
      ['Destination', failure => html`${exchangeName(failure.exchange)}<span class="origin">${failure.routingKey}</span>`, 'third'],
      ['Cause', failure => html`${refusalMeaning(failure.error)}<span class="origin">${failure.error}</span>`, 'main'],
      ['Failed', failure => `${number(failure.attempts)} ×`, 'number'],
      ['Next attempt', failure => future(failure.nextAttemptAt), 'narrow'],
    ],
    empty: 'No message waits for another attempt.',
  }),
];

function isCut(tables) {
  const all = tables?.failingDestinations ?? [];
  return all.length >= DESTINATIONS_READ || all.reduce((sum, failure) => sum + failure.messages, 0) >= FAILURES_READ;
}

function share({partitions}, relays) {
  const all = relays.flatMap(relay => relay.partitions).length;
  if (partitions.length === 0) return null;
  return partitions.length === all ? 'All' : `${partitions.length} of ${all} parts`;
}
