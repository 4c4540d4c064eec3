// Every queue of one subscription or exchange, and what each is for.
import {html} from '../lit/lit-html.js';
import {parameters} from '../core/address.js';
import {queueFamily, unacknowledgedIn} from '../core/queues.js';
import {count, heading, reading} from '../parts/bits.js';
import {list} from '../parts/list.js';

export const UNACKNOWLEDGED_HELP =
  'Messages that consumers have and have not acknowledged can be counted only with amqp.management-url.';

export function queuesPage({outbox}) {
  const {name, exchange} = parameters();
  return [heading(name ?? exchange, UNACKNOWLEDGED_HELP), queueList(outbox, name ?? exchange, exchange !== undefined)];
}

const queueList = (outbox, owner, ofExchange) => list({
  name: 'queues',
  title: 'Queues',
  source: reading(outbox.queues, 'broker'),
  items: () => queueFamily(outbox, owner, ofExchange).all,
  key: queue => queue.name,
  columns: [
    ['Holds', queue => html`${purpose(queue)}<span class="origin">${queue.name}</span>`, 'main'],
    ['Waiting', queue => count(queue.messages), 'number'],
    ['With consumers', queue => count(unacknowledgedIn(outbox.review, queue)), 'number roomy'],
  ],
  empty: 'The broker has none.',
});

function purpose({name, role, ofExchange}) {
  const delay = name.split('.').at(-1);
  return {
    work: 'New messages',
    rung: ofExchange ? `Messages delayed by ${delay}` : `Retries that wait ${delay}`,
    due: 'Retries whose wait is over',
    dead: 'What the broker removed, until it is parked',
    capture: 'What fit no queue, until it is parked',
  }[role];
}
