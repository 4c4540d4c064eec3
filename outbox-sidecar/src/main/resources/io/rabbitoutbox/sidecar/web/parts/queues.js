// Every queue of one subscription or exchange, and what each is for.
import {html} from '../lit/lit-html.js';
import {queuesOf, unacknowledgedIn} from '../core/queues.js';
import {count, reading} from './bits.js';
import {list} from './list.js';

export const UNACKNOWLEDGED_HELP = 'What consumers have taken and not yet acknowledged is known only with amqp.management-url.';

export const queueList = (outbox, name, ofExchange) => list({
  name: 'queues',
  title: 'Queues',
  source: outbox.hasBroker ? reading(outbox.queues, 'broker') : {data: []},
  items: () => queuesOf(outbox, name, ofExchange),
  key: queue => queue.name,
  columns: [
    ['Holds', queue => html`${purpose(queue)}<span class="origin">${queue.name}</span>`, 'main'],
    ['Waiting', queue => count(queue.messages), 'number'],
    ['With consumers', queue => count(unacknowledgedIn(queue, outbox.review)), 'number roomy'],
  ],
  empty: outbox.hasBroker ? 'The broker has none.' : 'Set amqp.uri to see the queues.',
});

function purpose({name, role, ofExchange}) {
  const delay = name.split('.').at(-1);
  return {
    work: 'New messages',
    rung: ofExchange ? `Messages delayed by ${delay}` : `Retries that wait ${delay}`,
    due: 'Retries whose wait is over',
    dead: 'Removed by the broker',
    capture: 'Fit no queue, and will be parked',
    left: 'Left behind; nothing reads it',
  }[role];
}
