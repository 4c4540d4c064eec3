// The ordering keys whose messages wait for an earlier one.
import {html} from '../lit/lit-html.js';
import {link, parameters} from '../core/address.js';
import {read} from '../core/data.js';
import {capped, cappedPlural, shortError} from '../core/format.js';
import {button, future, heading, keyLink, messageLink, past} from '../parts/bits.js';
import {retryOne} from '../parts/control-actions.js';
import {list} from '../parts/list.js';

export const heldPage = ({outbox}) => [
  heading('Held keys', 'Messages with the same key stay in order. When one fails, its key is held: the later ones wait until it succeeds or is discarded.'),
  list({
    name: 'held',
    title: outbox.tables ? cappedPlural(outbox.tables.heldKeyCount, 'key') : 'Keys',
    note: 'oldest first',
    source: read('held', {after: parameters().after}),
    key: held => JSON.stringify([held.subscription, held.orderingKey]),
    columns: [
      ['Key', held => keyLink(held.orderingKey), 'medium'],
      ['Held by', held => html`${held.subscription ?? 'the relay'}<span class="origin">began ${past(held.since)}</span>`, 'wide'],
      ['Waiting', held => capped(held.waiting), 'medium'],
      ['Waits for', held => [messageLink(held.messageId, {parked: held.parkedId}), html`<span class="origin">${shortError(held.error)}</span>`], 'main'],
      ['Next attempt', nextAttempt, 'narrow'],
    ],
    actions: held => button('Retry now', () => retryOne(held.subscription, held.orderingKey), '', held.parkedId !== null || held.error === null),
    empty: 'No key is held.',
    paged: true,
  }),
];

function nextAttempt({parkedId, messageId, nextAttemptAt}) {
  if (parkedId !== null) return html`<a class="pill warn" href=${link('message', {id: messageId, parked: parkedId})}>Parked</a>`;
  return nextAttemptAt && future(nextAttemptAt);
}
