// The subscriptions and other queues of an outbox, each with its totals.
import {html, nothing} from '../lit/lit-html.js';
import {link} from '../core/address.js';
import {plural} from '../core/format.js';
import {leftBehind} from '../core/notices.js';
import {nameOf, queuesOf, totals} from '../core/queues.js';
import {count, heading, reading} from '../parts/bits.js';
import {pauseButton} from '../parts/control-actions.js';
import {list} from '../parts/list.js';
import {UNACKNOWLEDGED_HELP} from '../parts/queues.js';
import {statePill} from './subscription.js';

export function subscriptionsPage({outbox}) {
  const names = role => outbox.queues?.filter(queue => queue.role === role).map(nameOf) ?? [];
  const total = (field, ofExchange) => name => count(totals(queuesOf(outbox, name, ofExchange), outbox.review)[field]);
  const recorded = name => outbox.tables.subscriptions.find(info => info.name === name);
  return [
    heading('Subscriptions', `A subscription gives the messages of its queue to handlers. ${UNACKNOWLEDGED_HELP}`),
    list({
      name: 'subscriptions',
      title: 'Subscriptions and queues',
      source: reading(outbox.tables, 'database'),
      items: tables => [...new Set([...tables.subscriptions.map(info => info.name), ...names('work')])].sort(),
      key: name => name,
      columns: [
        ['Name', name => html`<a href=${link('subscription', {name})}>${name}</a><span class="origin">${summary(recorded(name))}</span>`, 'main'],
        ['State', name => recorded(name) && statePill(recorded(name)), 'medium'],
        ['Consumers', total('consumers'), 'number'],
        ['Waiting', total('waiting'), 'number'],
        ['With consumers', total('unacknowledged'), 'number roomy'],
        ['In retry queues', total('retrying'), 'number roomy'],
      ],
      actions: name => recorded(name) ? pauseButton(name, recorded(name).pause) : nothing,
      empty: 'No subscription has started on this database.',
    }),
    names('capture').length === 0 ? nothing : list({
      name: 'exchanges',
      title: 'Exchanges',
      source: reading(outbox.queues, 'broker'),
      items: () => names('capture'),
      key: name => name,
      columns: [
        ['Name', name => html`<a href=${link('exchange', {name})}>${name}</a>`, 'main'],
        ['Delayed', total('delayed', true), 'number'],
        ['Fit no queue', total('waiting', true), 'number roomy'],
      ],
    }),
  ];
}

function summary(info) {
  if (!info) return 'A queue that no subscription has recorded';
  const left = leftBehind(info);
  return [plural(info.instances.length, 'instance'), info.ordered && 'keeps order', left && `left behind: ${left}`].filter(Boolean).join(' · ');
}
