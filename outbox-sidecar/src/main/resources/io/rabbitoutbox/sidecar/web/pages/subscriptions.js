// The subscriptions and other queues of an outbox, each with its totals.
import {html, nothing} from '../lit/lit-html.js';
import {link} from '../core/address.js';
import {queueFamily} from '../core/queues.js';
import {count, heading, reading} from '../parts/bits.js';
import {list} from '../parts/list.js';
import {UNACKNOWLEDGED_HELP} from './queues.js';

export function subscriptionsPage({outbox}) {
  const owners = role => outbox.queues?.filter(queue => queue.role === role).map(queue => queue.owner) ?? [];
  const total = (field, ofExchange) => name => count(queueFamily(outbox, name, ofExchange)[field]);
  const source = outbox.hasBroker ? reading(outbox.queues, 'broker') : {data: []};
  return [
    heading('Subscriptions', `A subscription takes messages from its queue and gives them to handlers. ${UNACKNOWLEDGED_HELP}`),
    list({
      name: 'subscriptions',
      title: 'Subscriptions and queues',
      source,
      items: () => owners('work'),
      key: name => name,
      columns: [
        ['Name', name => html`<a href=${link('queues', {name})}>${name}</a>`, 'main'],
        ['Consumers', total('consumers'), 'number'],
        ['Waiting', total('waiting'), 'number'],
        ['With consumers', total('unacknowledged'), 'number roomy'],
        ['To retry', total('delayed'), 'number'],
      ],
      empty: outbox.hasBroker ? 'None is known.' : 'Set amqp.uri to see the queues.',
    }),
    owners('capture').length === 0 ? nothing : list({
      name: 'exchanges',
      title: 'Exchanges',
      source,
      items: () => owners('capture'),
      key: name => name,
      columns: [
        ['Name', name => html`<a href=${link('queues', {exchange: name})}>${name}</a>`, 'main'],
        ['Delayed', total('delayed', true), 'number'],
        ['Fit no queue', total('waiting', true), 'number roomy'],
      ],
    }),
  ];
}
