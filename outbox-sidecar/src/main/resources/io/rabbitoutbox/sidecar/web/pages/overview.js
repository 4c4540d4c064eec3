// Where an outbox's messages are, and what is wrong.
import {html, nothing} from '../lit/lit-html.js';
import {link} from '../core/address.js';
import {UNKNOWN, capped, number} from '../core/format.js';
import {noticesOf} from '../core/notices.js';
import {totals} from '../core/queues.js';
import {card, heading, unknown} from '../parts/bits.js';
import {charts} from '../parts/charts.js';

export const overviewPage = ({outbox, error}) => html`
  ${heading('Overview', `A message goes from the outbox through a relay and a queue to a handler. This sidecar ${outbox.observeOnly ? 'only observes' : 'is a relay'}.`)}
  <div class="overview">
    ${flow(outbox)}
    <div id="attention">${card('Needs attention', error ? unknown(error.message) : notices(noticesOf(outbox), outbox.hasBroker))}</div>
    <div class="charts">${charts(outbox)}</div>
  </div>`;

function notices(all, hasBroker) {
  const notice = ({tone, title, detail, page, values}) => html`
    <li class=${tone}>
      <strong>${page === undefined ? title : html`<a href=${link(page, values)}>${title}</a>`}</strong>
      ${detail ? html`<p>${detail}</p>` : nothing}
    </li>`;
  const none = hasBroker ? 'Nothing. All is in order.' : 'Nothing in the database. The broker is not watched without amqp.uri.';
  return all.length === 0 ? html`<p class="empty">${none}</p>` : html`<ul class="notices">${all.map(notice)}</ul>`;
}

function flow({tables, queues, review}) {
  const relays = tables?.relays.filter(relay => relay.connected).length;
  const inUse = queues?.filter(queue => !queue.ofExchange);
  const {waiting, unacknowledged, retrying} = totals(inUse ?? [], review);
  return html`
    <div class="flow">
      <div class="path">
        ${tile('unsent', 'In the outbox', capped(tables?.pending), 'Written, and not yet sent', 'relays')}
        ${tile('relays', 'Relays', number(relays), 'They send it to the broker', 'relays', relays === 0 && 'bad')}
        ${tile('queued', 'In queues', number(waiting), inUse?.length === 0 ? 'No queue is known here' : 'Waiting for a consumer', 'subscriptions')}
        ${tile('handling', 'With consumers', number(unacknowledged), 'Delivered, not yet acknowledged', 'subscriptions')}
      </div>
      <div class="aside">
        ${tile('scheduled', 'Scheduled', capped(tables?.scheduled), 'To be sent at a later time', 'scheduled')}
        ${tile('retrying', 'Waiting to retry', number(retrying), 'Failed, and wait in the broker', 'subscriptions')}
        ${tile('held', 'Held keys', capped(tables?.heldKeyCount), 'Their messages wait in order', 'held')}
        ${tile('parked', 'Parked', capped(tables?.parked), 'Given up on, until you act', 'parked', tables?.parked > 0 && 'warn')}
      </div>
    </div>`;
}

const tile = (id, title, value, help, page, tone) => html`
  <a class="tile ${tone || ''}" id="tile-${id}" href=${link(page)}>
    <span>${title}</span>
    <strong class=${value === UNKNOWN ? 'muted long' : value.length > 9 ? 'long' : ''}>${value}</strong>
    <small>${help}</small>
  </a>`;
